package battery

import (
	"cmp"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// MaxHorizonHours is the longest horizon. It touches at most three days, one for each of a chain's budgets.
const MaxHorizonHours = 48

// Schedule is the [schedule] section: when plans are made, and how far they reach.
type Schedule struct {
	// StepMinutes is a slot's length. Left out, training takes the step of the latest prices.
	StepMinutes int `toml:"step_minutes,omitempty"`
	// PlanAt is the time on the day before at which a day is planned. Left out, it is the day's own midnight.
	PlanAt spec.TimeOfDay `toml:"plan_at,omitempty"`
	// Rolling plans anew at each slot, with what is known by then. RollingKey is what the spec says of that, if anything.
	Rolling      bool  `toml:"-"`
	RollingKey   *bool `toml:"rolling,omitempty"`
	HorizonHours int   `toml:"horizon_hours"`

	planAt time.Duration
}

// Validate checks the section, and must precede the other methods.
func (s *Schedule) Validate() (err error) {
	s.HorizonHours = cmp.Or(s.HorizonHours, 24)
	if s.StepMinutes < 0 || s.StepMinutes > 0 && (s.StepMinutes < 5 || 60%s.StepMinutes != 0) {
		return spec.Invalid("schedule.step_minutes", "must divide an hour and be at least 5, such as 5, 15, 30 or 60, not %d", s.StepMinutes)
	}
	s.Rolling = s.Rolling || spec.Or(s.RollingKey, false)
	if s.Rolling {
		if s.PlanAt != "" {
			return spec.Invalid("schedule.plan_at", "does not go with rolling = true, which plans at every slot")
		}
		return spec.Within("schedule.horizon_hours", s.HorizonHours, 2, MaxHorizonHours)
	}
	s.planAt = 0
	if s.PlanAt != "" {
		s.planAt, err = s.PlanAt.SinceMidnight("schedule.plan_at")
		if err != nil {
			return err
		}
	}
	if s.HorizonHours < 24 {
		return spec.Invalid("schedule.horizon_hours", "must cover the day, 24, unless rolling = true")
	}
	return spec.Within("schedule.horizon_hours", s.HorizonHours, 24, MaxHorizonHours)
}

// RollByDefault makes the schedule rolling, unless the spec says otherwise or names a planning time.
func (s *Schedule) RollByDefault() {
	if s.RollingKey == nil && s.PlanAt == "" {
		s.RollingKey = new(true)
		s.Rolling = true
	}
}

// Step returns a slot's length.
func (s *Schedule) Step() time.Duration {
	if s.StepMinutes == 0 {
		return time.Hour
	}
	return time.Duration(s.StepMinutes) * time.Minute
}

// CarriesOver reports whether plans reach past midnight, so that a day need not end at the end target.
func (s *Schedule) CarriesOver() bool { return s.Rolling || s.HorizonHours > 24 }

// GridHours returns how many hours a prediction covers from its period's start.
func (s *Schedule) GridHours() int { return max(24, s.HorizonHours) }

// Period returns the period whose plan is carried out at now. A planning time of
// 00:00 is the day's own midnight.
func (s *Schedule) Period(now time.Time) Period {
	horizon := time.Duration(s.HorizonHours) * time.Hour
	if s.Rolling {
		start := series.SlotStart(now, time.Hour)
		end := series.WallClock(start, 0, series.SinceMidnight(start)+horizon)
		return Period{AsOf: series.SlotStart(now, s.Step()), Start: start, End: end}
	}
	start := series.Midnight(now, 0)
	period := Period{AsOf: start, Start: start, End: series.WallClock(start, 0, horizon)}
	if s.planAt > 0 {
		period.AsOf = series.WallClock(start, -1, s.planAt)
	}
	return period
}

// Edges appends to dst the slots' edges from from up to to, in Unix seconds. The first slot may be short.
func (s *Schedule) Edges(dst []int64, from, to time.Time) []int64 {
	step := int64(s.Step() / time.Second)
	dst = append(dst, from.Unix())
	for edge := series.SlotStart(from, s.Step()).Unix() + step; edge < to.Unix(); edge += step {
		dst = append(dst, edge)
	}
	return append(dst, to.Unix())
}
