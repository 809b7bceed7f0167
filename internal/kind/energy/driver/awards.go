package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// mostAwards is more than a week of quarter hours for each of two products.
	mostAwards = 2000
	// longestAward is a month's, with a change of the clocks.
	longestAward = 32 * 24 * time.Hour
)

// awardEntry is a message.AwardBlock as it comes.
type awardEntry struct {
	Product string   `json:"product"`
	Start   string   `json:"start"`
	End     string   `json:"end"`
	PowerW  *float64 `json:"power_w"`
}

// receiveAward takes a retained message too: its times are absolute, and an award that came during an outage is still owed.
func (d *Driver) receiveAward(m message.Message) error {
	payload := input.Trim(m.Payload)
	if len(payload) == 0 {
		return nil // a retained message is being cleared
	}
	if len(payload) > message.MaxAwardPayload {
		return fmt.Errorf("it has over %d KiB: send the awards in several messages", message.MaxAwardPayload>>10)
	}
	if payload[0] == '{' {
		payload = slices.Concat([]byte("["), payload, []byte("]"))
	}
	var entries []awardEntry
	if json.Unmarshal(payload, &entries) != nil || entries == nil {
		return errors.New(`the payload must be a list: [{"product": ..., "start": ..., "end": ..., "power_w": ...}]`)
	}
	blocks := make([]message.AwardBlock, len(entries))
	for i, entry := range entries {
		block, err := entry.block()
		if err != nil {
			return fmt.Errorf("award %d: %w", i+1, err)
		}
		blocks[i] = block
	}
	return d.Award(blocks)
}

func (e awardEntry) block() (message.AwardBlock, error) {
	if e.PowerW == nil {
		return message.AwardBlock{}, errors.New(`it needs "power_w"`)
	}
	start, err := input.ParseTime("start", e.Start)
	if err != nil {
		return message.AwardBlock{}, err
	}
	end, err := input.ParseTime("end", e.End)
	return message.AwardBlock{Product: e.Product, Start: start, End: end, PowerW: *e.PowerW}, err
}

// Award enters all of the blocks, or none.
func (d *Driver) Award(blocks []message.AwardBlock) error {
	awards := d.asked.Awards
	// Old awards go only when newer ones come, so that a clock which runs ahead cannot lose any.
	forgetBefore := d.now.Add(-24 * time.Hour)
	for i, block := range blocks {
		award, err := d.awardOf(block)
		if err != nil {
			return fmt.Errorf("award %d: %w", i+1, err)
		}
		awards = reserve.Replace(awards, award)
		if award.Start.Before(forgetBefore) {
			forgetBefore = award.Start.Add(-48 * time.Hour)
		}
	}
	if slices.Equal(awards, d.asked.Awards) {
		return nil
	}
	awards = slices.DeleteFunc(awards, func(award reserve.Award) bool { return award.End.Before(forgetBefore) })
	if len(awards) > mostAwards {
		return fmt.Errorf("a controller keeps at most %d awards", mostAwards)
	}
	d.SetAwards(awards)
	d.settingsChanged()
	return nil
}

func (d *Driver) awardOf(block message.AwardBlock) (reserve.Award, error) {
	award := reserve.Award{Product: block.Product, Start: block.Start.UTC().Truncate(time.Second), End: block.End.UTC().Truncate(time.Second), PowerW: block.PowerW}
	names := d.products.Names()
	if award.Product == "" && len(names) == 1 {
		award.Product = names[0]
	}
	product, known := d.products[award.Product]
	award.Terms = product.Terms
	// An earlier model's product can still be taken back.
	known = known || award.PowerW == 0 && slices.ContainsFunc(d.asked.Awards, func(old reserve.Award) bool { return old.Product == award.Product })
	switch {
	case !known && len(names) == 0:
		return award, errors.New("the model has no [reserve] product")
	case !known:
		return award, fmt.Errorf("the product %.40q is not one of the model's: %s", award.Product, strings.Join(names, ", "))
	case !(award.PowerW >= 0 && award.PowerW <= absurdPower*d.ratingW):
		return award, fmt.Errorf("power_w must be from 0 up to what the battery could give, in any direction, not %v", award.PowerW)
	case !award.End.After(award.Start) || award.End.Sub(award.Start) > longestAward:
		return award, errors.New("its end must be after its start, and within a month of it")
	case d.now.Doubt == "" && award.Start.Sub(d.now.Time) > longestAward:
		return award, errors.New("it starts over a month ahead")
	}
	return award, nil
}

// Awards returns the awards that the driver keeps, which include some that are over.
func (d *Driver) Awards() []reserve.Award { return d.asked.Awards }

// SetAwards replaces them.
func (d *Driver) SetAwards(awards []reserve.Award) {
	d.asked.Awards = awards
	d.ties = nil
	if d.dispatcher != nil && d.dispatcher.Site() == nil {
		d.ties = reserve.Ties(awards, d.dispatcher.Battery())
	}
}

// tiesAhead returns the ties that are not over.
func (d *Driver) tiesAhead() []battery.Tie {
	ties := d.ties
	for len(ties) > 0 && ties[0].To <= d.now.Unix() {
		ties = ties[1:]
	}
	return ties
}

// reserved returns the room that the awards need from now on, or nil.
func (d *Driver) reserved() *battery.Reserved {
	ties := d.tiesAhead()
	if len(ties) == 0 {
		return nil
	}
	reserved := &battery.Reserved{Ties: ties}
	// Only a plan for one day has a fixed time by which the charge should be back.
	if !d.schedule.CarriesOver() {
		reserved.TargetAt = d.schedule.Period(d.history.AsOf(d.now.Time).Moment()).End.Unix()
	}
	return reserved
}

// backupPercent returns the owner's backup charge, less what the awards need of the band above it.
func (d *Driver) backupPercent() float64 {
	percent := d.active.ReservePercent
	for _, tie := range d.tiesAhead() {
		top := min(d.dispatcher.Battery().SocMaxPercent, d.site.MaxSocPercent)
		percent = min(percent, top-100*(tie.Up.Level+tie.Down.Level))
	}
	return percent
}

// held returns how far a call may take the battery from its setpoint now.
func (d *Driver) held() message.HeldReserve {
	ties := d.tiesAhead()
	if len(ties) == 0 || ties[0].From > d.now.Unix() {
		return message.HeldReserve{}
	}
	return message.HeldReserve{UpW: ties[0].Up.CallW, DownW: ties[0].Down.CallW}
}

// callableW returns the discharge that a call may reach now. Neither the owner's backup charge nor a cap on cycles bars it.
func (d *Driver) callableW(socPercent float64) float64 {
	upW := d.held().UpW
	if upW == 0 {
		return 0
	}
	state := battery.State{SocPercent: socPercent, Limits: d.lastingLimits()}
	return d.dispatcher.Battery().Clip(max(0, d.record.PowerW)+upW, lease, state)
}

// withCall returns the power nearest to measuredW that a call can make of a command.
func (d *Driver) withCall(commandedW, measuredW float64) float64 {
	held := d.held()
	return min(max(measuredW, commandedW-held.DownW), commandedW+held.UpW)
}

// AwardedW returns the power of each product that is in force, or nil.
func (d *Driver) AwardedW() map[string]float64 {
	var powers map[string]float64
	for _, award := range d.asked.Awards {
		if award.PowerW > 0 && award.Overlaps(d.now.Time, d.now.Add(time.Second)) {
			if powers == nil {
				powers = map[string]float64{}
			}
			powers[award.Product] = award.PowerW
		}
	}
	return powers
}

// owed returns the awards that are not over.
func (d *Driver) owed() (blocks []message.AwardBlock) {
	for _, award := range d.asked.Awards {
		if award.PowerW > 0 && award.End.After(d.now.Time) {
			blocks = append(blocks, message.AwardBlock{Product: award.Product, Start: award.Start, End: award.End, PowerW: award.PowerW})
		}
	}
	return blocks
}

// keepAwards returns the power nearest to powerW that keeps the awards from now up to until.
func (d *Dispatcher) keepAwards(now, until time.Time, powerW float64, state battery.State) (keptW float64, restores bool) {
	return d.battery.KeepAwards(powerW, now, until.Sub(now), state)
}

// explainAwards marks a command that brings the charge back.
func (d *Dispatcher) explainAwards(command *Command, now time.Time, state battery.State) {
	if state.Reserved == nil || command.PowerW == 0 {
		return
	}
	idleW, restores := d.keepAwards(now, command.Until, 0, state)
	command.Restores = restores
	if restores {
		command.Reason = "restoring the charge for the awarded reserve; " + command.Reason
	} else if math.Abs(idleW-command.PowerW) < 1 && command.Source != FromPlan {
		command.Reason = "making room for the awarded reserve; " + command.Reason
	}
}
