package cpu

import "sync/atomic"

// workPerHelper is the number of multiply-adds, some tens of microseconds of work, from which waking
// another core is worth it.
const workPerHelper = 2 << 20

// team counts the cores that a device's learners are using, so that they start no helpers when all
// cores are busy.
type team struct {
	cores int
	busy  atomic.Int32
}

func newTeam(cores int) *team { return &team{cores: cores} }

// job spreads one learner's tasks over goroutines. The caller works too. It waits only for tasks that
// have started, never for a helper that has not been scheduled yet. No goroutine spins.
type job struct {
	team *team
	help func() // j.takeTasks as a value, so that starting a helper allocates nothing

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
	j.help = func() {
		select {
		case worker := <-j.workerIDs:
			j.takeTasks(worker)
			j.workerIDs <- worker
		default:
		}
	}
	return j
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
	// Go's scheduler keeps the newest goroutine on this core, so start one more than is needed.
	for range helpers + 1 {
		go j.help()
	}
	j.takeTasks(0)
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
