package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// workPerHelper is the number of multiply-adds, some tens of microseconds of work, from which waking
	// another core is worth it.
	workPerHelper = 2 << 20
	// lingerTime is how long a core waits awake, since waking it again would take about as long.
	lingerTime = 100 * time.Microsecond
)

// team counts the cores that a device's learners are using, so that they start no helpers when all
// cores are busy.
type team struct {
	cores int
	busy  atomic.Int32
	// Helpers that are lingering watch round, and then join the latest job.
	lingering atomic.Int32
	round     atomic.Uint64
	latest    atomic.Pointer[job]
	help      func() // t.helpWhileNeeded as a value, so that starting a helper allocates nothing
}

func newTeam(cores int) *team {
	t := &team{cores: cores}
	t.help = t.helpWhileNeeded
	return t
}

// call gets helpers for a job.
func (t *team) call(j *job, helpers int) {
	missing := helpers - int(t.lingering.Load())
	t.latest.Store(j)
	t.round.Add(1)
	if missing <= 0 {
		return
	}
	// Go's scheduler keeps the newest goroutine on this core, so start one more than is needed.
	for range missing + 1 {
		go t.help()
	}
}

func (t *team) helpWhileNeeded() {
	for needed := true; needed; {
		round := t.round.Load()
		t.latest.Load().join()
		spare := int(t.lingering.Add(1)+max(1, t.busy.Load())) <= t.cores
		needed = spare && linger(func() bool { return t.round.Load() != round })
		t.lingering.Add(-1)
	}
}

// linger waits for a condition without sleeping, and reports whether it came within lingerTime.
func linger(came func() bool) bool {
	began := time.Now()
	for !came() {
		if time.Since(began) > lingerTime {
			return false
		}
		runtime.Gosched() // any other work goes first
	}
	return true
}

// job spreads one learner's tasks over goroutines. The caller works too. It waits only for tasks that
// have started, never for a helper that has not been scheduled yet.
type job struct {
	team *team

	do    func(task, worker int)
	tasks int
	// unclaimed counts down each worker's own share of the tasks. A worker that takes the same
	// units in every step finds their weights in its cache. It then helps with the others' shares.
	unclaimed  []atomic.Int32
	unfinished atomic.Int32
	finished   chan struct{}
	workerIDs  chan int // worker numbers for helpers; the caller is 0
}

func newJob(t *team) *job {
	j := &job{team: t, unclaimed: make([]atomic.Int32, t.cores), finished: make(chan struct{}, 1), workerIDs: make(chan int, t.cores)}
	for worker := 1; worker < t.cores; worker++ {
		j.workerIDs <- worker
	}
	return j
}

// join takes tasks as a helper, if a worker number is free.
func (j *job) join() {
	select {
	case worker := <-j.workerIDs:
		j.takeTasks(worker)
		j.workerIDs <- worker
	default:
	}
}

// run calls do for each task, with a worker number below the team's cores that
// no other call has at that time. work is the multiply-adds in all tasks.
func (j *job) run(tasks int, work int64, do func(task, worker int)) {
	idle := j.team.cores - int(j.team.busy.Add(1))
	defer j.team.busy.Add(-1)
	helpers := min(int64(idle), int64(tasks-1), work/workPerHelper-1)
	if helpers <= 0 {
		for task := range tasks {
			do(task, 0)
		}
		return
	}
	j.do = do
	j.tasks = tasks
	j.unfinished.Store(int32(tasks))
	// This comes last, as a late helper of an earlier run may claim at once.
	for share := range j.unclaimed {
		j.unclaimed[share].Store(int32(j.shareStart(share+1) - j.shareStart(share)))
	}
	j.team.call(j, int(helpers))
	j.takeTasks(0)
	linger(func() bool { return len(j.finished) > 0 })
	<-j.finished
}

func (j *job) shareStart(share int) int { return share * j.tasks / len(j.unclaimed) }

func (j *job) takeTasks(worker int) {
	for i := range j.unclaimed {
		j.takeShare((worker+i)%len(j.unclaimed), worker)
	}
}

func (j *job) takeShare(share, worker int) {
	for {
		left := j.unclaimed[share].Add(-1)
		if left < 0 {
			return
		}
		j.do(j.shareStart(share+1)-1-int(left), worker)
		if j.unfinished.Add(-1) == 0 {
			j.finished <- struct{}{}
		}
	}
}
