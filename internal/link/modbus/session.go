package modbus

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const noValue = "the device says that it has no value"

// session is a run of requests to one device, during which its line is locked.
type session struct {
	line    *line
	profile *profile
	// maps holds each unit's SunSpec models, and outlasts the session.
	maps map[uint8]sunspecMap
	// replies spares a second request for the same words. A write empties it.
	replies map[span][]uint16
}

type span struct {
	location
	count int
}

// reading is a register as the device has it now.
type reading struct {
	// Register is the alternative that the device has, or nil.
	*Register
	at  location
	raw []uint16
	// step is the value of a raw 1.
	step float64
	// value is NaN where lack says why there is none, and for a register that is write-only.
	value float64
	lack  string
}

// writable reports whether the device has the register and its scale is known, even if it holds no value yet.
func (r reading) writable() bool { return r.lack == "" || r.lack == noValue }

func (s *session) read(at location, count int) ([]uint16, error) {
	words, known := s.replies[span{at, count}]
	if known {
		return words, nil
	}
	words, err := s.line.read(at, count)
	if err == nil {
		s.replies[span{at, count}] = words
	}
	return words, err
}

// register reads a register by its name. That the device lacks it is no error.
func (s *session) register(name string) (reading, error) {
	var read reading
	for i := range s.profile.Registers[name] {
		next, err := s.alternative(&s.profile.Registers[name][i])
		if isRefusal(err) {
			next = reading{value: math.NaN(), lack: err.Error()}
		} else if err != nil {
			return reading{}, err
		}
		if next.lack == "" {
			return next, nil
		}
		if read.Register == nil && (i == 0 || next.Register != nil) {
			read = next
		}
	}
	return read, nil
}

func (s *session) alternative(r *Register) (read reading, err error) {
	unitID := uint8(spec.Or(r.UnitID, spec.Or(s.profile.UnitID, 1)))
	read = reading{Register: r, at: location{unitID, r.Table, uint16(*r.Address)}, step: r.factor, value: math.NaN()}
	switch {
	case r.Models != nil:
		err = s.readFromModel(&read)
	case !r.WriteOnly:
		read.raw, err = s.read(read.at, r.words())
	}
	if err != nil || read.lack != "" {
		return read, err
	}
	if r.PercentOf != "" {
		whole, err := s.register(r.PercentOf)
		if err != nil {
			return read, err
		}
		if !(whole.value > 0) {
			read.lack = fmt.Sprintf("it is a percentage of %s, which has no value above 0", r.PercentOf)
			return read, nil
		}
		read.step *= whole.value / 100
	}
	if r.WriteOnly {
		return read, nil
	}
	read.value = r.decode(read.raw) * read.step
	if math.IsNaN(read.value) {
		read.lack = noValue
	}
	return read, nil
}

func (s *session) readFromModel(read *reading) error {
	const largestExponent = 10
	found, words, err := s.readModel(read.at.UnitID, read.Register)
	if err != nil {
		return err
	}
	if words == nil {
		return refuse("unit %d has no SunSpec model among %v", read.at.UnitID, read.Models)
	}
	read.raw = words[*read.Address:][:read.words()]
	read.at.Address += found.address
	if read.ScaleFactor == nil {
		return nil
	}
	exponent := int(int16(words[*read.ScaleFactor]))
	if exponent < -largestExponent || exponent > largestExponent {
		read.lack = "its scale factor has no value"
	}
	read.step *= math.Pow10(exponent)
	return nil
}
