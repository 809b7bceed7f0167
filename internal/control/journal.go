package control

import (
	"encoding/json"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// maxUnlogged decisions wait in memory for the log to work again.
	maxUnlogged = 500
	// retryInterval is how often a log that failed is tried between decisions.
	retryInterval = 10 * time.Second
	maxReceipts   = 64
)

// journal is what waits to be written to the store.
type journal struct {
	store   *statedir.Store
	lastID  uint64
	waiting []*protocol.Record
	// failure is the last commit's, at the uptime tried.
	failure error
	tried   time.Duration
	// flushes limits the commits that hold no decision, to spare the flash.
	flushes   *rate.Limiter
	modelKept bool
	// stateChanged asks for a commit of the driver's state.
	stateChanged bool
	// damage is the store's latest that was reported.
	damage string
	// runTimeOffset is the log's run time less the uptime.
	runTimeOffset time.Duration
}

// nextID starts from the time in milliseconds, so that no id comes twice even when the log is lost.
func (c *Controller) nextID() uint64 {
	c.journal.lastID++
	if c.now.Doubt == "" {
		c.journal.lastID = max(c.journal.lastID, uint64(max(c.now.UnixMilli(), 0)))
	}
	return c.journal.lastID
}

// add has the next commit write record, or write it again.
func (j *journal) add(record *protocol.Record) {
	if !j.holds(record) {
		j.waiting = append(j.waiting, record)
	}
}

func (j *journal) holds(record *protocol.Record) bool { return slices.Contains(j.waiting, record) }

// loadJournal returns what the last run saved.
func (c *Controller) loadJournal() statedir.Saved {
	saved, err := c.journal.store.Load()
	c.journal.lastID = saved.LastID
	uptime := c.options.Clock.Uptime()
	c.journal.runTimeOffset = saved.RunTime - uptime
	c.watch.start(saved.LastTime, uptime)
	c.noteStore(err)
	return saved
}

func (c *Controller) restoreDriver(saved statedir.Saved) {
	if saved.State != nil {
		if err := c.driver.Restore(saved.State); err != nil {
			c.options.Logger.Warn("the saved state cannot be used", "cause", err)
		}
	}
	if saved.Settings != nil {
		if err := c.driver.RestoreSettings(saved.Settings); err != nil {
			c.SetAlarm(alarmDamage, "the saved reserve, limits and override cannot be used, so send them again: "+err.Error())
		}
	}
}

func (c *Controller) loadHistory() { c.loadSeries(c.history.Names) }

func (c *Controller) loadSeries(names []string) {
	unsaved := c.history.UnsavedPoints()
	for _, name := range names {
		points, err := c.journal.store.Recent(name, c.now.Time, c.history.Keep)
		if err != nil {
			c.noteStore(err)
			return
		}
		c.history.Series(name).Put(points...)
		c.history.Series(name).Put(unsaved[name]...)
	}
}

// commit writes all that waits in one transaction.
func (c *Controller) commit() error {
	j := &c.journal
	var err error
	if !j.store.NeedsRepair() {
		err = j.store.Commit(c.batch())
	}
	if j.store.NeedsRepair() {
		c.history.MarkUnsaved() // the memory may hold what the repair loses
		err = j.store.Commit(c.batch())
	}
	if err == nil {
		j.waiting = nil
		j.stateChanged = false
		c.history.MarkSaved()
		j.modelKept = j.modelKept || j.store.KeepModel(c.model.ID(), c.model.Bytes()) == nil
	} else {
		j.waiting = slices.Delete(j.waiting, 0, max(0, len(j.waiting)-maxUnlogged))
		for _, record := range j.waiting {
			record.Basis = nil // the series that it saw may have changed by the time that it is written
		}
	}
	if c.now.Doubt == "" {
		c.history.Trim(c.now.Time)
	}
	c.noteStore(err)
	return err
}

func (c *Controller) batch() statedir.Batch {
	batch := statedir.Batch{
		Points: c.history.UnsavedPoints(), Records: c.journal.waiting, RunTime: c.runTime(), Lookback: c.history.Keep,
		State: c.encode("state", c.driver.State()), Settings: c.encode("settings", c.driver.Settings()),
	}
	if c.now.Doubt == "" {
		batch.Now = c.now.Time
	}
	return batch
}

// encode returns value as JSON. Nil, for no value or a failure, leaves the saved one as it is.
func (c *Controller) encode(what string, value any) []byte {
	if value == nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		c.options.Logger.Error("the "+what+" cannot be saved", "cause", err)
	}
	return text
}

// noteStore raises or clears the alarms about the log.
func (c *Controller) noteStore(err error) {
	j := &c.journal
	j.failure = err
	j.tried = c.now.Uptime
	if err != nil {
		c.SetAlarm(alarmLog, "the log cannot be written: "+err.Error())
	} else {
		c.SetAlarm(alarmLog, "")
	}
	if j.damage != j.store.Damage() {
		j.damage = j.store.Damage()
		c.SetAlarm(alarmDamage, j.damage)
		if c.history != nil {
			c.history.MarkUnsaved()
		}
	}
}

// flush commits what came without a decision. Meters' slots wait for the next one if it comes on a schedule.
func (c *Controller) flush() {
	j := &c.journal
	_, onRequest := c.driver.(*requests)
	due := c.history.Urgent() || j.stateChanged || onRequest && c.history.Unsaved()
	switch {
	case j.failure != nil:
		due = c.now.Uptime-j.tried >= retryInterval
	case j.store.NeedsRepair() || j.damage != j.store.Damage():
		due = true
	case due:
		due = len(c.receipts) > 0 || c.now.Allows(j.flushes)
	}
	if due {
		_ = c.commit() // it raises its own alarm
	}
}

func (c *Controller) receiveSync(m message.Message) error {
	var sync struct {
		ID json.RawMessage `json:"id"`
	}
	if m.Retained {
		return input.ErrRetained
	}
	if err := input.ParseObject(m.Payload, &sync, false); err != nil {
		return err
	}
	id, err := canonicalID(sync.ID)
	if err != nil {
		return err
	}
	if len(c.receipts) == maxReceipts {
		c.Tick()
	}
	h := &c.health
	dropped := c.inbox.dropped.Load()
	c.receipts = append(c.receipts, message.Receipt{ID: id, Dropped: dropped - h.droppedAtSync, Refused: append([]string{}, h.refusedSinceSync...)})
	h.droppedAtSync = dropped
	h.refusedSinceSync = nil
	return nil
}

func (c *Controller) sendReceipts() {
	for _, receipt := range c.receipts {
		receipt.Model = c.model.ID()
		receipt.Units = c.units()
		receipt.Stored = c.journal.failure == nil
		receipt.Lacks = c.Status().Lacks
		c.PublishJSON(message.Message{Topic: message.Synced}, receipt)
	}
	c.receipts = nil
}

func (c *Controller) units() map[string]string {
	units := map[string]string{}
	for _, name := range c.history.Names {
		unit := problem.UnitOf(c.model.Parts().Problem, name)
		if unit != "" {
			units[name] = unit
		}
	}
	return units
}

// PublishJSON sends m with payload as JSON.
func (c *Controller) PublishJSON(m message.Message, payload any) {
	var err error
	m.Payload, err = json.Marshal(payload)
	if err != nil {
		c.options.Logger.Error("a message cannot be written", "topic", m.Topic, "cause", err)
		return
	}
	c.Publish(m)
}
