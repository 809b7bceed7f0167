package remote_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/fleet"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/runtime/message"
)

type chain struct {
	*field.Field
	t       *testing.T
	sites   []fleet.Site
	running []*field.Site
}

func startChain(t *testing.T, size int, m *model.Model) *chain {
	c := &chain{Field: field.New(t, time.Now()), t: t}
	c.Clock = nil // on a stopped clock, a status that waits for its rate limit is never sent
	path := filepath.Join(t.TempDir(), "model.edgerule")
	for i := range size {
		id := fmt.Sprintf("shop%03d", i+1)
		c.sites, c.running = append(c.sites, fleet.Site{ID: id, Model: path}), append(c.running, c.Start(id, m))
	}
	return c
}

// push pushes m to all, and calls whileWatched as each watch begins, if it is not nil.
func (c *chain) push(m *model.Model, whileWatched func(), want remote.Tally, complaint string) {
	c.t.Helper()
	field.Must(c.t, m.Save(c.sites[0].Model))
	rollout := remote.Rollout{Broker: c.Broker, Key: c.Key, First: 3, Watch: 10 * time.Millisecond, Report: func(string, ...any) {}}
	rollout.Progress = func(format string, args ...any) {
		c.t.Logf(format, args...)
		if whileWatched != nil && strings.Contains(format, "watching") {
			whileWatched()
		}
	}
	if whileWatched != nil {
		rollout.Watch = time.Minute
	}
	tally, err := rollout.Run(c.t.Context(), c.sites)
	c.t.Logf("%v; %v", tally, err)
	if tally != want || (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
		c.t.Errorf("want %v; %s", want, complaint)
	}
}

func (c *chain) run(m *model.Model, sites []*field.Site) {
	c.t.Helper()
	for _, site := range sites {
		if status := site.Status(); status.Model != m.ID() {
			c.t.Fatalf("%s runs %s, want %s", site.Config.ID, status.Model, m.ID())
		}
	}
}

func stagedUpdate(t *testing.T, size int) {
	good := field.Bakery(t, 2, nil)
	c := startChain(t, size, field.Bakery(t, 1, nil))
	c.push(good, nil, remote.Tally{Installed: size}, "")
	c.run(good, c.running)
	c.push(good, nil, remote.Tally{Unchanged: size}, "")

	c.push(field.Bakery(t, 1e20, nil), nil, remote.Tally{Failed: 3, Untouched: size - 3}, "stage 1")
	c.run(good, c.running)

	// This one passes every trial, and fails on a request that the second site then gets.
	c.push(field.Bakery(t, 3, field.Strict), func() {
		c.running[1].Give(message.Message{Topic: message.Request, Payload: []byte(`{"id":1,"context":{}}`)})
	}, remote.Tally{Installed: 2, Failed: 1, Untouched: size - 3}, "stage 1, since shop002")
	c.run(good, c.running[1:2])
	c.run(good, c.running[3:])

	// A site's status follows its answer to a push, and may wait for its rate limit.
	deadline := time.Now().Add(time.Minute)
	for table := c.table(); !showsOneRollback(table, size); table = c.table() {
		if time.Now().After(deadline) {
			t.Fatalf("the table is\n%s", table)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (c *chain) table() string {
	rows, err := remote.Survey(c.t.Context(), c.Broker, c.sites)
	field.Must(c.t, err)
	var table strings.Builder
	field.Must(c.t, remote.WriteTable(&table, rows))
	return table.String()
}

func showsOneRollback(table string, size int) bool {
	lines := strings.Split(table, "\n")
	return len(lines) == size+4 && strings.Contains(lines[1], "the same") && strings.Contains(lines[2], "rolled-back") && strings.HasSuffix(lines[2], " update") &&
		lines[size+2] == fmt.Sprintf("%d sites: %[1]d online, 2 on their trained model, 1 with alarms", size)
}

func TestAFleetTakesAStagedUpdateAndABadModelStopsAtTheFirstStage(t *testing.T) { stagedUpdate(t, 6) }

func TestSitesThatAreAwayProveNothing(t *testing.T) {
	c := startChain(t, 5, field.Bakery(t, 1, nil))
	c.running[0].Stop()
	c.push(field.Bakery(t, 2, nil), nil, remote.Tally{Installed: 4, Offline: 1}, "shop001 could not be reached")
	c.push(field.Bakery(t, 3, nil), c.running[3].Stop, remote.Tally{Installed: 2, Failed: 1, Offline: 1, Untouched: 1}, "since shop004 failed")
	c.sites[4].Model += ".missing"
	c.push(field.Bakery(t, 4, nil), nil, remote.Tally{Untouched: 5}, "nothing was pushed")
}
