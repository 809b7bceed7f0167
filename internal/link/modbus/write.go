package modbus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// write is one request, as the device receives it. The state directory keeps those of a release.
type write struct {
	// Name lists its registers.
	Name string `json:"name"`
	location
	Words     []uint16 `json:"words"`
	Flash     bool     `json:"flash,omitempty"`
	WriteOnly bool     `json:"write_only,omitempty"`
	// timer is the register of a time-out, which may count down once it is written.
	timer *Register
}

// holds reports whether the words that a device returns are those of the write.
func (w write) holds(words []uint16) bool {
	if w.timer != nil && w.timer.decode(words) > 0 && w.timer.decode(words) < w.timer.decode(w.Words) {
		return true
	}
	return slices.Equal(words, w.Words)
}

var (
	// errTooSmall says that a power is below the least that its register takes.
	errTooSmall = errors.New("the power is too small for the device")
	// errLeftOut says that a step is not to be written.
	errLeftOut = errors.New("the step is left out")
)

// planner turns steps into writes.
type planner struct {
	*session
	fields map[string]float64
	// originals holds the registers that the release restores, as they were before the first command.
	originals readings
	// withoutTimer leaves out a time-out that the device lacks.
	withoutTimer bool
}

func (p planner) plan(steps []step) ([]write, error) {
	var writes []write
	for _, s := range steps {
		w, err := p.planStep(s)
		if errors.Is(err, errLeftOut) {
			continue
		}
		if err != nil {
			return nil, err
		}
		writes = append(writes, w)
	}
	return writes, nil
}

func (p planner) planStep(s step) (write, error) {
	var w write
	var names []string
	for i, a := range s {
		target, err := p.register(a.register)
		if err != nil {
			return w, err
		}
		words, err := p.words(a, target)
		if err != nil {
			return w, err
		}
		if i == 0 {
			w = write{location: target.at, WriteOnly: target.WriteOnly}
		}
		if a.field == timeoutField && len(s) == 1 {
			w.timer = target.Register
		}
		w.Words = append(w.Words, words...)
		w.Flash = w.Flash || target.wearsFlash()
		names = append(names, a.register)
	}
	w.Name = strings.Join(names, " and ")
	return w, nil
}

func (p planner) words(a assignment, target reading) ([]uint16, error) {
	original, known := p.originals[a.register]
	switch {
	case a.field == originalField && (!known || original.lack != ""):
		return nil, errLeftOut
	case a.field == originalField:
		return original.raw, nil
	case a.field == timeoutField && target.lack != "" && p.withoutTimer:
		return nil, errLeftOut
	case a.field == timeoutField && target.lack != "":
		return nil, refuse("the device lacks its time-out, %s, so no power is forced without force_without_timeout = true: %s", a.register, target.lack)
	case a.field == "" && target.lack != "" && p.profile.Registers[a.register][0].Optional:
		return nil, errLeftOut
	case !target.writable():
		return nil, refuse("%s cannot be written: %s", a.register, target.lack)
	case a.field == timeoutField:
		return target.encode(math.Ceil(float64(p.profile.DeviceTimeoutSeconds) / target.step)), nil
	case a.field == "":
		return target.encode(a.number / target.step), nil
	}
	watts, err := p.capped(p.fields[a.field], target)
	if err != nil {
		return nil, err
	}
	if known && original.value < watts {
		watts = max(original.value, 0) // the owner's own limit is never widened
	}
	words := target.encode(a.number * watts / target.step)
	if math.Abs(target.decode(words)*target.step) < target.Min {
		return nil, errTooSmall
	}
	return words, nil
}

// capped lowers a power to the most that its register takes.
func (p planner) capped(watts float64, target reading) (float64, error) {
	for _, name := range []string{target.PercentOf, target.Max} {
		if name == "" {
			continue
		}
		most, err := p.register(name)
		if err != nil {
			return 0, err
		}
		if most.value < watts {
			watts = max(most.value, 0)
		}
	}
	return watts, nil
}

// describe names a write in a message.
func (w write) describe() string { return fmt.Sprintf("%s at %d", w.Name, w.Address) }
