package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The places of package kernel's sigmoidTerms.
const (
	termToPower = iota
	termLow
	termHigh
	termRounder
	termSeries
	termOne   = termSeries + 5 // the series ends with 1
	termCount = termOne + 1
)

const (
	mantissaBits        = 23
	activationSignature = "func(values []float32)"
	slopeSignature      = "func(gradients, activations []float32)"
)

// mapValues replaces each vector of the argument by what f makes of it.
func (g *x86) mapValues(f func(reg.VecVirtual) reg.VecVirtual) {
	values := g.word(address(g.Param("values").Base()))
	g.eachVector(address(g.Param("values").Len()), func(p place) { p.put(f(p.get(values)), values) })
}

// terms broadcasts each float of a variable in package kernel.
func (g *x86) terms(symbol string, count int) []reg.VecVirtual {
	terms := make([]reg.VecVirtual, count)
	for i := range terms {
		terms[i] = g.broadcast(operand.NewDataAddr(operand.Symbol{Name: symbol}, i*floatSize))
	}
	return terms
}

// polynomial takes the coefficient of the highest power first.
func (g *x86) polynomial(coefficients []reg.VecVirtual, x reg.VecVirtual) reg.VecVirtual {
	sum := g.vector()
	g.VMOVAPS(coefficients[0], sum)
	for _, coefficient := range coefficients[1:] {
		g.VFMADD213PS(coefficient, x, sum)
	}
	return sum
}

// A minimum or maximum with NaN gives its first operand, so values go there.

func (g *x86) relu() {
	g.function("relu", activationSignature, func() {
		zero := g.zero()
		g.mapValues(func(v reg.VecVirtual) reg.VecVirtual { return g.apply(g.VMAXPS, v, zero) })
	})
}

func (g *x86) sigmoid() {
	g.function("sigmoid", activationSignature, func() {
		c := g.terms("·sigmoidTerms", termCount)
		g.flushing(func() {
			g.mapValues(func(v reg.VecVirtual) reg.VecVirtual {
				power := g.apply(g.VMINPS, g.apply(g.VMAXPS, g.apply(g.VMULPS, c[termToPower], v), c[termLow]), c[termHigh])
				rounded := g.apply(g.VADDPS, c[termRounder], power)
				fraction := g.apply(g.VSUBPS, g.apply(g.VSUBPS, c[termRounder], rounded), power)
				series := g.polynomial(c[termSeries:], fraction)
				twoToN := g.apply(g.VPADDD, c[termOne], g.apply(g.VPSLLD, operand.U8(mantissaBits), rounded))
				g.VFMADD213PS(c[termOne], twoToN, series)
				return g.apply(g.VDIVPS, series, c[termOne])
			})
		})
	})
}

// mapGradients replaces each vector of gradients by what f makes of it and its activations.
func (g *x86) mapGradients(f func(gradient, activation reg.VecVirtual) reg.VecVirtual) {
	gradients, activations := g.word(address(g.Param("gradients").Base())), g.word(address(g.Param("activations").Base()))
	g.eachVector(address(g.Param("gradients").Len()), func(p place) {
		p.put(f(p.get(gradients), p.get(activations)), gradients)
	})
}

func (g *x86) reluSlope() {
	const notLessOrEqual = operand.U8(0x16)
	g.function("reluSlope", slopeSignature, func() {
		zero := g.zero()
		g.mapGradients(func(gradient, activation reg.VecVirtual) reg.VecVirtual {
			if g.wide() {
				rising := g.K()
				g.VCMPPS(notLessOrEqual, zero, activation, rising)
				g.VMOVAPS_Z(gradient, rising, gradient)
				return gradient
			}
			g.VCMPPS(notLessOrEqual, zero, activation, activation)
			return g.apply(g.VANDPS, activation, gradient)
		})
	})
}

func (g *x86) sigmoidSlope() {
	g.function("sigmoidSlope", slopeSignature, func() {
		g.flushing(func() {
			g.mapGradients(func(gradient, activation reg.VecVirtual) reg.VecVirtual {
				g.VFNMADD231PS(activation, activation, activation)
				return g.apply(g.VMULPS, activation, gradient)
			})
		})
	})
}
