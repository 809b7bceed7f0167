package testmodbus

import (
	"maps"
	"math"
	"slices"
)

// Inverter stands in for one make. Each is at 57 %, charges at 1200 W of its 5000 W, and exports 300 W.
// Those with solar power have 2000 W of it.
type Inverter struct {
	Registers Registers
	// PowerW returns what the battery does under these registers at a net load. Positive discharges.
	PowerW func(r Registers, netW float64) float64
}

// StorageModel is the address of model 124 in the SunSpec inverters.
const StorageModel = 40002 + 68 + 52

const ratingW = 5000

// Inverters returns a stand-in for each shipped profile, by its name.
func Inverters() map[string]Inverter {
	return map[string]Inverter{"sunspec": sunspec(), "fronius": fronius(), "sungrow": sungrow(), "sma": sma(), "huawei": huawei(), "solaredge": solarEdge()}
}

func signed(value int) uint16 { return uint16(value) }

func highFirst(value int) []uint16 { return []uint16{uint16(value >> 16), uint16(value)} }

func lowFirst(value int) []uint16 { return []uint16{uint16(value), uint16(value >> 16)} }

func swappedFloat(value float32) []uint16 { return lowFirst(int(int32(math.Float32bits(value)))) }

func (r Registers) int32At(address int) float64 {
	return float64(int32(uint32(r[address])<<16 | uint32(r[address+1])))
}

func (r Registers) swappedFloatAt(address int) float64 {
	return float64(math.Float32frombits(uint32(r[address+1])<<16 | uint32(r[address])))
}

func clamp(value, low, high float64) float64 { return min(max(value, low), high) }

// model returns a SunSpec model with points by their offsets.
func model(id, length int, points Registers) []uint16 {
	words := make([]uint16, 2+length)
	words[0] = uint16(id)
	words[1] = uint16(length)
	for offset, word := range points {
		words[offset] = word
	}
	return words
}

func chain(models ...[]uint16) Registers {
	r := Registers{}
	r.Set(40000, slices.Concat([]uint16{0x5375, 0x6E53}, model(1, 66, nil), slices.Concat(models...), model(0xFFFF, 0, nil))...)
	return r
}

func withStorage(models ...[]uint16) Inverter {
	inverter := model(103, 50, Registers{14: 8000, 15: signed(-1)})
	storage := model(124, 24, Registers{2: 500, 18: 1, 8: 5700, 22: signed(-2), 12: 1000, 13: 1000, 25: signed(-1)})
	return Inverter{chain(inverter, storage, slices.Concat(models...)), func(r Registers, netW float64) float64 {
		rateW := func(offset int) float64 { return float64(int16(r[StorageModel+offset])) * ratingW / 1000 }
		if r[StorageModel+5] != 3 {
			return clamp(netW, -ratingW, ratingW)
		}
		return clamp(netW, -rateW(13), rateW(12))
	}}
}

func sunspec() Inverter {
	return withStorage(model(802, 62, Registers{47: signed(-120), 63: 1}), model(203, 105, Registers{18: signed(-300)}))
}

func fronius() Inverter {
	bits := highFirst(int(int32(math.Float32bits(-300))))
	inputs := model(160, 88, Registers{4: signed(-1), 21: 15000, 41: 5000, 61: 12000})
	return withStorage(inputs, model(213, 124, Registers{28: bits[0], 29: bits[1]}))
}

func sungrow() Inverter {
	r := Registers{13022: 570, 5627: 50, 13049: 0, 13050: 0xCC, 13051: 0, 13079: 0, 33046: 500, 33047: 500}
	r.Set(5213, lowFirst(-1200)...)
	r.Set(13009, lowFirst(300)...)
	r.Set(5016, lowFirst(2000)...)
	return Inverter{r, func(r Registers, netW float64) float64 {
		if r[13049] == 3 && r[13079] > 0 {
			netW = map[uint16]float64{0xAA: -1, 0xBB: 1}[r[13050]] * float64(r[13051])
		}
		return clamp(netW, -10*float64(r[33046]), 10*float64(r[33047]))
	}}
}

func sma() Inverter {
	r := Registers{}
	for address, value := range map[int]int{30845: 57, 31393: 1200, 31395: 0, 30865: 0, 30867: 300, 40149: 0, 40151: 803} {
		r.Set(address, highFirst(value)...)
	}
	return Inverter{r, func(r Registers, netW float64) float64 {
		if r.int32At(40151) == 802 {
			netW = r.int32At(40149)
		}
		return clamp(netW, -ratingW, ratingW)
	}}
}

func huawei() Inverter {
	r := Registers{37760: 570, 47083: 0, 47087: 0, 47100: 0, 47246: 0}
	for address, value := range map[int]int{37765: 1200, 37113: 300, 32064: 2000, 37046: ratingW, 37048: ratingW, 47075: ratingW, 47077: ratingW, 47247: 0, 47249: 0} {
		r.Set(address, highFirst(value)...)
	}
	return Inverter{r, func(r Registers, netW float64) float64 {
		switch {
		case r[47100] == 1 && r[47083] > 0 && r[47087] == 1:
			netW = -r.int32At(47247)
		case r[47100] == 2 && r[47083] > 0:
			netW = r.int32At(47249)
		}
		return clamp(netW, -r.int32At(47075), r.int32At(47077))
	}}
}

func solarEdge() Inverter {
	r := chain(model(103, 50, Registers{31: 800}), model(1, 65, nil), model(203, 105, Registers{18: 3000, 22: signed(-1)}))
	maps.Copy(r, Registers{0xE004: 1, 0xE005: 1, 0xE00A: 0, 0xE00B: 3600, 0xE00C: 0, 0xE00D: 7})
	for address, value := range map[int]float32{0xE184: 57, 0xE174: 1200, 0xE00E: ratingW, 0xE010: ratingW} {
		r.Set(address, swappedFloat(value)...)
	}
	return Inverter{r, func(r Registers, netW float64) float64 {
		switch {
		case r[0xE004] != 4:
			return clamp(netW, -ratingW, ratingW)
		case r[0xE00D] == 3:
			netW = -ratingW
		case r[0xE00D] == 4:
			netW = ratingW
		}
		return clamp(netW, -r.swappedFloatAt(0xE00E), r.swappedFloatAt(0xE010))
	}}
}
