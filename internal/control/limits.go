package control

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A plan expects a limit without an end to last as long again as it has, and at least this long.
	leastLimitTime = time.Hour
	// maxLimitTime bounds a limit's own end.
	maxLimitTime = 366 * day
)

// limitTimes says since when a live limit has held the battery back, and when it ends. Either may be zero.
type limitTimes struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// limit returns where the live limit of a topic is kept.
func (o *orders) limit(topic string) **float64 {
	switch topic {
	case message.ChargeLimit:
		return &o.ChargeLimitW
	case message.DischargeLimit:
		return &o.DischargeLimitW
	}
	return &o.MinSocPercent
}

// receiveLimit takes a retained limit too, and keeps the last through a sensor's silence, since a limit only narrows.
func (s *schedule) receiveLimit(m message.Message) error {
	value, until, err := parseLimit(m, s.now)
	if errors.Is(err, errNoValue) {
		return nil
	}
	if err != nil {
		return err
	}
	limit := s.asked.limit(m.Topic)
	before := *limit
	*limit = value
	s.noteLimitTimes(m.Topic, until)
	s.orders = s.inForce()

	if m.Topic == message.MinSocLimit && (before == nil || value == nil || *before != *value) {
		s.ordered()
	}
	// A narrower limit must survive a power cut. A wider one can wait for the next write, which spares the flash.
	limits := s.limits()
	narrowed := limits.ChargeW < min(s.saved.ChargeW, s.ratingW) || limits.DischargeW < min(s.saved.DischargeW, s.ratingW)
	s.journal.stateChanged = s.journal.stateChanged || narrowed
	s.unchecked = true
	return nil
}

func (s *schedule) noteLimitTimes(topic string, until time.Time) {
	before := s.asked.LimitTimes[topic]
	times := limitTimes{Since: before.Since, Until: until}
	value := *s.asked.limit(topic)
	if *s.orders.limit(topic) == nil {
		times.Since = time.Time{} // the last one has ended
	}
	switch {
	case value == nil || topic == message.MinSocLimit || *value >= s.ratingW:
		times.Since = time.Time{}
	case times.Since.IsZero() && s.now.doubt == "":
		times.Since = s.now.UTC().Truncate(time.Second)
	}
	if s.asked.LimitTimes == nil {
		s.asked.LimitTimes = map[string]limitTimes{}
	}
	s.asked.LimitTimes[topic] = times
	if times == (limitTimes{}) {
		delete(s.asked.LimitTimes, topic)
	}
	// A limit that loses its end, or gets a later one, must not end early after a power cut.
	if !before.Until.Equal(until) {
		s.ordered()
	}
}

// parseLimit returns nil for a limit that is lifted, and a zero time for one without an end.
func parseLimit(m message.Message, now moment) (value *float64, until time.Time, err error) {
	if word(m.Payload) == "none" {
		return nil, until, nil
	}
	var limit struct {
		Value *float64 `json:"value"`
		ending
	}
	if bytes.HasPrefix(trim(m.Payload), []byte("{")) {
		err = parseObject(m.Payload, &limit, true)
	} else {
		limit.Value = new(float64)
		*limit.Value, err = parseNumber(m.Payload)
	}
	switch {
	case err != nil:
		return nil, until, err
	case limit.Value == nil:
		return nil, until, errors.New(`a limit needs a "value", and may have an "until" or a "duration_s"`)
	case m.Topic == message.MinSocLimit && (*limit.Value < 0 || *limit.Value > 100):
		return nil, until, fmt.Errorf("the least charge is from 0 to 100 %%, not %v", *limit.Value)
	case *limit.Value < 0:
		return nil, until, fmt.Errorf("a limit is 0 W or more in either direction, not %v", *limit.Value)
	case !limit.given() || now.doubt != "" && limit.Until == "":
		return limit.Value, until, nil // without a clock it is safer to keep a limit than to guess its end
	}
	until, err = limit.end(now.Time, maxLimitTime)
	if err == nil && now.doubt == "" && !until.After(now.Time) {
		err = errors.New("the limit's end has passed")
	}
	return limit.Value, until, err
}

// expectLimitsToEnd tells a plan when the live power limits will give way to the site's.
func (s *schedule) expectLimitsToEnd(limits *battery.Limits) {
	later := func(topic string, nowW, siteW float64) battery.LaterLimit {
		if nowW >= min(siteW, s.ratingW) {
			return battery.LaterLimit{}
		}
		times := s.orders.LimitTimes[topic]
		end := times.Until
		if end.IsZero() {
			lasted := time.Duration(0)
			if !times.Since.IsZero() {
				lasted = s.now.Sub(times.Since)
			}
			end = s.now.Add(max(leastLimitTime, lasted))
		}
		return battery.LaterLimit{From: max(end.Unix(), s.now.Unix()+1), Watts: siteW}
	}
	limits.LaterCharge = later(message.ChargeLimit, limits.ChargeW, s.site.ChargeW)
	limits.LaterDischarge = later(message.DischargeLimit, limits.DischargeW, s.site.DischargeW)
}
