package driver

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A plan expects a limit without an end to last as long again as it has, and at least this long.
	leastLimitTime = time.Hour
	// maxLimitTime bounds a limit's own end.
	maxLimitTime = 366 * 24 * time.Hour
)

// limitTimes says since when a live limit has held the battery back, and when it ends. Either may be zero.
type limitTimes struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// limit returns where the live limit of a topic is kept.
func (o *operatorSettings) limit(topic string) **float64 {
	switch topic {
	case message.ChargeLimit:
		return &o.ChargeLimitW
	case message.DischargeLimit:
		return &o.DischargeLimitW
	}
	return &o.MinSocPercent
}

// receiveLimit takes a retained limit too, and keeps the last through a sensor's silence, since a limit only narrows.
func (d *Driver) receiveLimit(m message.Message) error {
	value, until, err := parseLimit(m, *d.now)
	if errors.Is(err, input.ErrNoValue) {
		return nil
	}
	if err != nil {
		return err
	}
	limit := d.asked.limit(m.Topic)
	before := *limit
	*limit = value
	d.noteLimitTimes(m.Topic, until)
	d.active = d.inForce()

	if m.Topic == message.MinSocLimit && (before == nil || value == nil || *before != *value) {
		d.settingsChanged()
	}
	// A narrower limit must survive a power cut. A wider one can wait for the next write, which spares the flash.
	limits := d.limits()
	narrowed := limits.ChargeW < min(d.saved.ChargeW, d.ratingW) || limits.DischargeW < min(d.saved.DischargeW, d.ratingW)
	if narrowed {
		d.host.SaveSoon()
	}
	d.unchecked = true
	return nil
}

func (d *Driver) noteLimitTimes(topic string, until time.Time) {
	before := d.asked.LimitTimes[topic]
	times := limitTimes{Since: before.Since, Until: until}
	value := *d.asked.limit(topic)
	if *d.active.limit(topic) == nil {
		times.Since = time.Time{} // the last one has ended
	}
	switch {
	case value == nil || topic == message.MinSocLimit || *value >= d.ratingW:
		times.Since = time.Time{}
	case times.Since.IsZero() && d.now.Doubt == "":
		times.Since = d.now.UTC().Truncate(time.Second)
	}
	if d.asked.LimitTimes == nil {
		d.asked.LimitTimes = map[string]limitTimes{}
	}
	d.asked.LimitTimes[topic] = times
	if times == (limitTimes{}) {
		delete(d.asked.LimitTimes, topic)
	}
	// A limit that loses its end, or gets a later one, must not end early after a power cut.
	if !before.Until.Equal(until) {
		d.settingsChanged()
	}
}

// parseLimit returns nil for a limit that is lifted, and a zero time for one without an end.
func parseLimit(m message.Message, now input.Moment) (value *float64, until time.Time, err error) {
	if input.Word(m.Payload) == "none" {
		return nil, until, nil
	}
	var limit struct {
		Value *float64 `json:"value"`
		ending
	}
	if bytes.HasPrefix(input.Trim(m.Payload), []byte("{")) {
		err = input.ParseObject(m.Payload, &limit, true)
	} else {
		limit.Value = new(float64)
		*limit.Value, err = input.ParseNumber(m.Payload)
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
	case !limit.given() || now.Doubt != "" && limit.Until == "":
		return limit.Value, until, nil // without a clock it is safer to keep a limit than to guess its end
	}
	until, err = limit.end(now.Time, maxLimitTime)
	if err == nil && now.Doubt == "" && !until.After(now.Time) {
		err = errors.New("the limit's end has passed")
	}
	return limit.Value, until, err
}

// expectLimitsToEnd tells a plan when the live power limits will give way to the site's.
func (d *Driver) expectLimitsToEnd(limits *battery.Limits) {
	later := func(topic string, nowW, siteW float64) battery.LaterLimit {
		if nowW >= min(siteW, d.ratingW) {
			return battery.LaterLimit{}
		}
		times := d.active.LimitTimes[topic]
		end := times.Until
		if end.IsZero() {
			lasted := time.Duration(0)
			if !times.Since.IsZero() {
				lasted = d.now.Sub(times.Since)
			}
			end = d.now.Add(max(leastLimitTime, lasted))
		}
		return battery.LaterLimit{From: max(end.Unix(), d.now.Unix()+1), Watts: siteW}
	}
	limits.LaterCharge = later(message.ChargeLimit, limits.ChargeW, d.site.ChargeW)
	limits.LaterDischarge = later(message.DischargeLimit, limits.DischargeW, d.site.DischargeW)
}
