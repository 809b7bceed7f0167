package modbus

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// The modes of a profile's writes, beside a battery's in the package message.
const (
	modeOn      = "on"
	modeOff     = "off"
	modeRelease = "release"
)

// The fields that a step can write in place of a number.
const (
	chargeField         = "charge_w"
	dischargeField      = "discharge_w"
	chargeLimitField    = "charge_limit_w"
	dischargeLimitField = "discharge_limit_w"
	powerField          = "power_w"
	timeoutField        = "timeout_s"
	// originalField is what the register held before the first command.
	originalField = "original"
)

const maxSteps = 32

// modeRule is what a mode's steps may and must write.
type modeRule struct{ may, must []string }

var modeRules = map[string]modeRule{
	message.FollowLoad: {may: []string{timeoutField}, must: []string{chargeLimitField, dischargeLimitField}},
	message.Charge:     {may: []string{timeoutField, chargeLimitField, dischargeLimitField}, must: []string{chargeField}},
	message.Discharge:  {may: []string{timeoutField, chargeLimitField, dischargeLimitField}, must: []string{dischargeField}},
	message.Hold:       {may: []string{timeoutField, chargeLimitField, dischargeLimitField}},
	modeOn:             {may: []string{timeoutField, powerField}},
	modeOff:            {may: []string{timeoutField}},
	modeRelease:        {may: []string{originalField}},
}

// step is one request of a mode. Its registers follow each other in the device.
type step []assignment

// assignment gives a register number times a field, or only number.
type assignment struct {
	register string
	number   float64
	field    string
}

func (a assignment) isPower() bool { return strings.HasSuffix(a.field, "_w") }

// compileWrites checks the profile's writes. It returns nil if there are none.
func (p *profile) compileWrites() (map[string][]step, error) {
	if len(p.Writes) == 0 {
		return nil, nil
	}
	modes := map[string][]step{}
	names := slices.Sorted(maps.Keys(p.Writes))
	for _, mode := range names {
		steps, err := p.compileMode(mode)
		if err != nil {
			return nil, err
		}
		if len(steps) > 0 {
			modes[mode] = steps
		}
	}
	needed := []string{message.Hold, message.Charge, message.Discharge, modeRelease}
	if modes[modeOn] != nil {
		needed = []string{modeOff, modeRelease}
	}
	for _, mode := range needed {
		if modes[mode] == nil {
			return nil, p.invalid("write."+names[0], "also needs write.%s", mode)
		}
	}
	return modes, nil
}

func (p *profile) compileMode(mode string) ([]step, error) {
	entry := "write." + mode
	rule, known := modeRules[mode]
	if !known {
		return nil, p.invalid(entry, "is no mode; the nearest is %s", spec.Nearest(mode, slices.Sorted(maps.Keys(modeRules))))
	}
	if len(p.Writes[mode]) > maxSteps {
		return nil, p.invalid(entry, "may have at most %d steps", maxSteps)
	}
	var steps []step
	for _, values := range p.Writes[mode] {
		if len(values) == 0 || len(values) > maxSteps {
			return nil, p.invalid(entry, "needs from 1 to %d registers in each step", maxSteps)
		}
		var next step
		for _, register := range slices.Sorted(maps.Keys(values)) {
			a, err := p.compileAssignment(entry, register, values[register], slices.Concat(rule.must, rule.may))
			if err != nil {
				return nil, err
			}
			next = append(next, a)
		}
		if err := p.orderByAddress(entry, next); err != nil {
			return nil, err
		}
		steps = append(steps, next)
	}
	for _, field := range rule.must {
		if len(steps) > 0 && !slices.ContainsFunc(slices.Concat(steps...), func(a assignment) bool { return a.field == field }) {
			return nil, p.invalid(entry, "must write %q, or the device would not keep the limits", field)
		}
	}
	return steps, nil
}

func (p *profile) compileAssignment(entry, register string, value any, fields []string) (assignment, error) {
	a := assignment{register: register, number: 1}
	if err := p.checkKnown(entry, register); err != nil {
		return a, err
	}
	switch value := value.(type) {
	case int64:
		a.number = float64(value)
	case float64:
		a.number = value
	default:
		text, negated := strings.CutPrefix(strings.TrimSpace(fmt.Sprint(value)), "-")
		a.field = text
		if !slices.Contains(fields, a.field) || negated && !a.isPower() {
			return a, p.invalid(entry, "gives %s the value %.40q: it takes a number, or one of %s", register, fmt.Sprint(value), strings.Join(fields, ", "))
		}
		if negated {
			a.number = -1
		}
	}
	for _, r := range p.Registers[register] {
		cause := p.misfit(a, &r)
		if cause != "" {
			return a, p.invalid(entry, "cannot write %s: %s", register, cause)
		}
	}
	return a, nil
}

// misfit says why a register cannot take an assignment, or is empty.
func (p *profile) misfit(a assignment, r *Register) string {
	limits := numberTypes[r.Type]
	raw := a.number / r.factor
	switch {
	case r.Table == inputTable:
		return "it is an input register"
	case a.field == "" && !(raw >= limits.low && raw <= limits.high):
		return fmt.Sprintf("%v does not fit its type, %s", a.number, r.Type)
	case a.field != "" && a.field != originalField && math.Signbit(raw) && limits.low == 0:
		return fmt.Sprintf("its type, %s, has no negative numbers", r.Type)
	case a.field == originalField && r.WriteOnly:
		return "it is write_only, so its original value is not known"
	case a.field == timeoutField && p.DeviceTimeoutSeconds == 0:
		return "the profile has no device_timeout_seconds"
	case a.field == timeoutField && r.wearsFlash():
		return "a time-out is written again and again, so its register needs flash = false"
	}
	return ""
}

// orderByAddress sorts a step's registers, and checks that one request can write them.
func (p *profile) orderByAddress(entry string, s step) error {
	first := func(a assignment) *Register { return &p.Registers[a.register][0] }
	slices.SortFunc(s, func(a, b assignment) int { return *first(a).Address - *first(b).Address })
	for i := 1; i < len(s); i++ {
		before := first(s[i-1])
		after := first(s[i])
		single := len(p.Registers[s[i-1].register]) == 1 && len(p.Registers[s[i].register]) == 1
		alike := slices.Equal(before.Models, after.Models) && before.WriteOnly == after.WriteOnly && spec.Or(before.UnitID, -1) == spec.Or(after.UnitID, -1)
		holding := before.Table == holdingTable && after.Table == holdingTable
		if !single || !alike || !holding || *before.Address+before.words() != *after.Address {
			return p.invalid(entry, "has %s and %s in one step, which is only for neighbouring holding registers: give each its own { }", s[i-1].register, s[i].register)
		}
	}
	return nil
}
