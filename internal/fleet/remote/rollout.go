package remote

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgerule/edgerule/internal/fleet"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

const (
	// stageGrowth is how many times larger each stage is than the one before.
	stageGrowth = 4
	// maxConnections bounds the connections to the broker.
	maxConnections = 16
	// statusTimeout is how long after a stage's watch a status may still take to show the new model.
	statusTimeout = 15 * time.Second
	// modelAlarm is a controller's alarm that its model cannot decide.
	modelAlarm = "model"
)

// Rollout is a staged update of a fleet.
type Rollout struct {
	Broker      mqtt.Broker
	Key         ed25519.PrivateKey
	SiteChanged bool
	// First is the size of the first stage. Each but the last is watched for Watch before the next.
	First int
	Watch time.Duration
	// Progress gets a line for each stage, and Report one for each site. They are called by one goroutine at a time.
	Progress, Report func(format string, args ...any)
}

// Tally counts the sites of a rollout by what became of them.
type Tally struct {
	Installed, Unchanged, Failed, Offline, Untouched int
}

func (t Tally) String() string {
	return fmt.Sprintf("%d installed, %d unchanged, %d failed, %d offline, %d not reached", t.Installed, t.Unchanged, t.Failed, t.Offline, t.Untouched)
}

// target is a site's state during a rollout.
type target struct {
	fleet.Site
	modelID string
	// fileID and outcome are set once it has answered, and fault once anything has gone wrong.
	fileID  string
	outcome protocol.UpdateOutcome
	fault   string
}

// Run updates the sites that are online, in their order, and starts no further site once one has failed.
func (r Rollout) Run(ctx context.Context, sites []fleet.Site) (Tally, error) {
	targets := make([]*target, len(sites))
	ids := make([]string, len(sites))
	for i, site := range sites {
		m, err := model.Load(site.Model)
		if err != nil {
			return Tally{Untouched: len(sites)}, fmt.Errorf("nothing was pushed, since %s has no usable model: %w", site.ID, err)
		}
		targets[i] = &target{Site: site, modelID: m.ID()}
		ids[i] = site.ID
	}
	watch, err := NewWatch(ctx, r.Broker, ids)
	if err != nil {
		return Tally{Untouched: len(sites)}, err
	}
	defer watch.Close()
	// Only the sites whose model changes are staged, since only they can reveal a bad model.
	var outdated, current []*target
	var offline []string
	for _, t := range targets {
		status := watch.Of(t.ID)
		switch {
		case status.State != Online:
			offline = append(offline, t.ID)
			r.Report("%s: %s, and so skipped", t.ID, safetext.Line(status.State))
		case status.Model == t.modelID:
			current = append(current, t)
		default:
			outdated = append(outdated, t)
		}
	}
	err = r.stages(ctx, watch, outdated)
	if err == nil {
		r.send(ctx, current) // they record the new signature, so that an old key can be retired
		err = errors.Join(ctx.Err(), faults(current, "that run their model already"))
	}
	if err == nil && len(offline) > 0 {
		err = fmt.Errorf("%s could not be reached: push again later", phrase.FirstFew(offline))
	}
	tally := count(slices.Concat(outdated, current))
	tally.Offline = len(offline)
	return tally, err
}

func count(targets []*target) Tally {
	var tally Tally
	for _, t := range targets {
		switch {
		case t.fault != "":
			tally.Failed++
		case t.outcome == protocol.Installed:
			tally.Installed++
		case t.outcome == protocol.Unchanged:
			tally.Unchanged++
		default:
			tally.Untouched++
		}
	}
	return tally
}

func (r Rollout) stages(ctx context.Context, watch *Watch, targets []*target) error {
	size := r.First
	done := 0
	for stage := 1; done < len(targets); stage++ {
		size = min(size, len(targets)-done)
		r.Progress("stage %d: pushing to %d of %d sites", stage, size, len(targets))
		r.send(ctx, targets[done:done+size])
		done += size
		size *= stageGrowth
		where := fmt.Sprint("in stage ", stage)
		duration := time.Duration(0)
		if err := errors.Join(ctx.Err(), faults(targets[:done], where)); err != nil {
			return err
		}
		if done < len(targets) && r.Watch > 0 {
			duration = r.Watch
			r.Progress("stage %d: watching for %v", stage, duration)
		}
		err := r.observe(ctx, watch, targets[:done], duration)
		if err := errors.Join(err, faults(targets[:done], where)); err != nil {
			return err
		}
	}
	return nil
}

func faults(targets []*target, where string) error {
	var failed []string
	for _, t := range targets {
		if t.fault != "" {
			failed = append(failed, t.ID)
		}
	}
	if failed == nil {
		return nil
	}
	return fmt.Errorf("stopped at the sites %s, since %s failed; those that took the model keep it, unless you run edgerule rollback", where, phrase.FirstFew(failed))
}

func (r Rollout) send(ctx context.Context, targets []*target) {
	var (
		group  errgroup.Group
		mutex  sync.Mutex
		failed bool
	)
	group.SetLimit(maxConnections)
	for i, t := range targets {
		group.Go(func() error {
			mutex.Lock()
			skip := failed && i >= maxConnections || ctx.Err() != nil
			mutex.Unlock()
			if skip {
				return nil
			}
			result, err := r.sendOne(ctx, t)
			mutex.Lock()
			defer mutex.Unlock()
			t.fileID = result.ID
			t.outcome = result.Outcome
			text := Describe(result)
			if err != nil {
				text = err.Error()
			}
			if !result.Accepted() {
				t.fault = text
				failed = true
			}
			r.Report("%s: %s", t.ID, text)
			return nil
		})
	}
	_ = group.Wait() // the targets hold the errors
}

func (r Rollout) sendOne(ctx context.Context, t *target) (protocol.UpdateResult, error) {
	m, err := model.Load(t.Model) // again, since a fleet's models may not fit in memory together
	if err != nil {
		return protocol.UpdateResult{}, err
	}
	if m.ID() != t.modelID {
		return protocol.UpdateResult{}, fmt.Errorf("%s has changed since the push began", t.Model)
	}
	file, err := signed.Sign(r.Key, signed.Order{SignedAt: time.Now(), Sites: []string{t.ID}, SiteChanged: r.SiteChanged}, m)
	if err != nil {
		return protocol.UpdateResult{}, err
	}
	return Push(ctx, r.Broker, t.ID, file)
}

// observe watches the updated sites for a while, and until each has shown its new model. It ends at the first fault.
func (r Rollout) observe(ctx context.Context, watch *Watch, targets []*target, duration time.Duration) error {
	watched := time.After(duration)
	late := time.After(duration + statusTimeout)
	for {
		var unconfirmed, failed bool
		for _, t := range targets {
			confirmed := t.check(watch.Of(t.ID))
			if !confirmed && late == nil && t.fault == "" {
				t.fault = "its status does not show the new model"
			}
			unconfirmed = unconfirmed || !confirmed
			if t.fault != "" {
				failed = true
				r.Report("%s: %s", t.ID, t.fault)
			}
		}
		if failed || watched == nil && !unconfirmed {
			return nil
		}
		select {
		case <-watch.changed:
		case <-watched:
			watched = nil
		case <-late:
			late = nil
		case <-watch.session.Lost():
			return errors.New("the connection to the broker was lost, so the sites cannot be watched: push again")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// check records a fault that the status shows, and reports whether the site runs the new model.
func (t *target) check(status Status) (confirmed bool) {
	last := status.Details.Update.Last
	switch {
	case status.State != Online:
		t.fault = "it went offline after the update"
	case last != nil && last.ID == t.fileID && last.Outcome == protocol.RolledBack:
		t.fault = Describe(*last)
	case status.Model == t.modelID && status.Alarms[modelAlarm] != "":
		t.fault = "its model cannot decide: " + safetext.Line(status.Alarms[modelAlarm])
	}
	return status.Model == t.modelID
}
