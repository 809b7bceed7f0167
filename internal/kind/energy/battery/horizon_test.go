package battery

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

func everyCost() *Battery {
	return &Battery{
		CapacityKWh: 3000, ChargeKW: 900, DischargeKW: 1400, ChargeEfficiency: 0.9, DischargeEfficiency: 0.8, SelfDischargePercentPerDay: 20,
		SocMinPercent: 10, SocMaxPercent: 90, EndValuePerMWh: new(40.0), WearPerMWh: 3, ChargeFeePerMWh: 2, DischargeFeePerMWh: 1, SocPenalty: 4, PowerPenalty: 5,
	}
}

func TestTheChainHasTheGradientOfTheBill(t *testing.T) {
	h := NewHorizon(everyCost())
	h.Reset([]int64{0, 900, 4500, 6300, 9900}, State{SocPercent: 40, Limits: NoLimits()})
	prices := []float64{30, -20, 80, 55}
	changes := []float64{0.05, -0.2, 0.1, -0.03}
	got := make([]float64, 4)
	h.SetPrices(prices, 0)
	h.Gradient(got, changes)
	want := fd.Gradient(nil, func(x []float64) float64 { return h.Cost(x, prices) }, changes, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAClippedPowerKeepsTheLimits(t *testing.T) {
	b, random := everyCost(), rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		state := State{SocPercent: 100 * random.Float64(), Limits: NoLimits()}
		state.Limits.ChargeW, state.Limits.MinSocPercent = 2e6*random.Float64(), 40*random.Float64()
		duration := time.Duration(1+random.IntN(3600)) * time.Second
		wanted := []float64{2e6 * random.NormFloat64(), math.NaN(), math.Inf(1), math.Inf(-1)}[random.IntN(4)]
		powerW := b.Clip(wanted, duration, state)
		held := b.SocAfter(state.SocPercent, 0, duration)
		next := b.SocAfter(state.SocPercent, powerW, duration)
		inPower := powerW >= -min(9e5, state.Limits.ChargeW) && powerW <= 14e5
		if !inPower || next > max(90, held)+1e-9 || next < min(max(10, state.Limits.MinSocPercent), held)-1e-9 || powerW*wanted < 0 {
			t.Fatalf("%v W for %v from %+v became %v W", wanted, duration, state, powerW)
		}
	}
}

func TestAHorizonThatRelaxLeavesAloneIsFeasible(t *testing.T) {
	random, plain := rand.New(rand.NewPCG(2, 0)), 0
	for range 5000 {
		b := everyCost()
		b.SelfDischargePercentPerDay, b.EndValuePerMWh, b.SocEndPercent = float64(20*(random.IntN(4)/3)), nil, new(10+80*random.Float64())
		state := State{SocPercent: 100 * random.Float64(), Limits: NoLimits()}
		state.Limits.ChargeW, state.Limits.MinSocPercent = 1e6*random.Float64(), 40*random.Float64()
		h := NewHorizon(b)
		h.Reset([]int64{0, 900, 4500, 6300, 9900}, state)
		odd := &h.Links[random.IntN(4)]
		*[]*float64{&odd.MinChange, &odd.MaxChange, &odd.MinLevel, &odd.MaxLevel}[random.IntN(4)] += 0.2 * random.NormFloat64()
		links, end := slices.Clone(h.Links), [2]float64{h.MinEnd, h.MaxEnd}
		h.Relax()
		if odd.MinChange > odd.MaxChange || !reflect.DeepEqual(links, h.Links) || end != [2]float64{h.MinEnd, h.MaxEnd} {
			continue
		}
		plain++
		if err := h.Project(make([]float64, 4), make([]float64, 4)); err != nil {
			t.Fatalf("%+v: %v", h.Chain, err)
		}
	}
	if plain < 500 {
		t.Errorf("only %d horizons were left alone", plain)
	}
}
