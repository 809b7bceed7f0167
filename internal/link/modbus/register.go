package modbus

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
)

// The tables of a device.
const (
	holdingTable = "holding"
	inputTable   = "input"
	coilTable    = "coil"
)

// maxWords is the most that one request reads.
const maxWords = 125

// Register is one value of a device, in one or two 16-bit words.
type Register struct {
	// Address is the one that is sent. With Models it counts from the ID of the first of those SunSpec models that the device has.
	Address *int  `toml:"address"`
	Models  []int `toml:"model"`
	// ScaleFactor is the address, in the same SunSpec model, of the power of ten to multiply by.
	ScaleFactor *int   `toml:"scale_factor"`
	UnitID      *int   `toml:"unit_id"`
	Table       string `toml:"table"`
	Type        string `toml:"type"`
	LowFirst    bool   `toml:"low_word_first"`

	Scale *float64 `toml:"scale"`
	Sign  *float64 `toml:"sign"`
	// PercentOf names the register of which this one is a percentage.
	PercentOf string `toml:"percent_of"`
	Meaning   string `toml:"meaning"`
	// Optional counts it as 0 while it has no value, and then writes no fixed number to it.
	Optional bool `toml:"optional"`

	// Min is the least power that it can be given, and Max names the register that holds the most.
	Min float64 `toml:"min"`
	Max string  `toml:"max"`
	// Flash is true unless the device is known to keep the register in memory only.
	Flash     *bool `toml:"flash"`
	WriteOnly bool  `toml:"write_only"`

	// factor is the product of Scale and Sign.
	factor float64
}

// numberType is how a register's words hold a number.
type numberType struct {
	words int
	// low and high bound the numbers that are values. Devices use those beyond to say that they have none.
	low, high float64
}

const float32Type = "float32"

var numberTypes = map[string]numberType{
	"uint16":    {1, 0, math.MaxUint16 - 1},
	"int16":     {1, math.MinInt16 + 1, math.MaxInt16 - 1},
	"uint32":    {2, 0, math.MaxUint32 - 1},
	"int32":     {2, math.MinInt32 + 1, math.MaxInt32 - 1},
	float32Type: {2, -1e30, 1e30},
}

// complete checks the register, and fills in its defaults.
func (r *Register) complete(key string) (err error) {
	r.Table = cmp.Or(r.Table, holdingTable)
	r.Type = cmp.Or(r.Type, "uint16")
	r.factor, err = mapping.ParseFactor(key, r.Scale, r.Sign)
	err = cmp.Or(err,
		spec.OneOf(key+".table", &r.Table, holdingTable, inputTable, coilTable),
		spec.OneOf(key+".type", &r.Type, "uint16", "int16", "uint32", "int32", float32Type),
		spec.Within(key+".unit_id", spec.Or(r.UnitID, 1), 0, 255),
		spec.Within(key+".min", r.Min, 0, 1e10),
	)
	switch {
	case err != nil:
		return err
	case r.Address == nil:
		return spec.Invalid(key+".address", "is missing")
	case r.Table == coilTable && r.Type != "uint16":
		return spec.Invalid(key+".type", "is not for a coil, which is 0 or 1")
	case r.Models == nil && r.ScaleFactor != nil:
		return spec.Invalid(key+".scale_factor", "is only for a register of a SunSpec model")
	case r.Models == nil:
		return spec.Within(key+".address", *r.Address, 0, 1<<16-r.words())
	case r.Table != holdingTable:
		return spec.Invalid(key+".table", "must be holding in a SunSpec model")
	}
	return cmp.Or(
		spec.Within(key+".address", *r.Address, 2, maxWords-r.words()),
		spec.Within(key+".scale_factor", spec.Or(r.ScaleFactor, 2), 2, maxWords-1),
	)
}

func (r *Register) adjust(top Register) {
	r.UnitID = cmp.Or(top.UnitID, r.UnitID)
	r.Scale = cmp.Or(top.Scale, r.Scale)
	r.Sign = cmp.Or(top.Sign, r.Sign)
	r.Flash = cmp.Or(top.Flash, r.Flash)
}

// onlyAdjusts reports whether r sets no key but those that adjust takes.
func (r *Register) onlyAdjusts() bool {
	var adjusted Register
	adjusted.adjust(*r)
	return reflect.DeepEqual(adjusted, *r)
}

func (r *Register) words() int { return numberTypes[r.Type].words }

func (r *Register) wearsFlash() bool { return spec.Or(r.Flash, true) }

// decode returns the number in a register's words, or NaN if they say that there is none.
func (r *Register) decode(words []uint16) float64 {
	bits := uint32(words[0])
	if len(words) == 2 {
		bits = bits<<16 | uint32(words[1])
	}
	if len(words) == 2 && r.LowFirst {
		bits = bits<<16 | bits>>16
	}
	number := float64(bits)
	switch r.Type {
	case "int16":
		number = float64(int16(bits))
	case "int32":
		number = float64(int32(bits))
	case float32Type:
		number = float64(math.Float32frombits(bits))
	}
	if number < numberTypes[r.Type].low || number > numberTypes[r.Type].high {
		return math.NaN()
	}
	return number
}

// encode returns the words for a number, which it moves towards 0 as far as the type needs.
func (r *Register) encode(number float64) []uint16 {
	// A division's error must not cost a whole step, as in 0.3 / 0.1.
	const rounding = 1 + 1e-12
	number = min(max(number*rounding, numberTypes[r.Type].low), numberTypes[r.Type].high)
	var bits uint32
	if r.Type == float32Type {
		nearest := float32(number) + 0 // never -0
		if math.Abs(float64(nearest)) > math.Abs(number) {
			nearest = math.Nextafter32(nearest, 0)
		}
		bits = math.Float32bits(nearest)
	} else {
		bits = uint32(int64(number))
	}
	words := []uint16{uint16(bits >> 16), uint16(bits)}[2-r.words():]
	if r.LowFirst {
		slices.Reverse(words)
	}
	return words
}
