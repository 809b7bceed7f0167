package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// updateTermNames are the fields of package kernel's updateTerms that the loop uses.
var updateTermNames = []string{
	"beta1", "gain1", "beta2", "gain2", "epsilon", "rate", "shrink", "noiseLinear", "noiseCubic",
	"keyHigh", "mix1", "mix2", "centre", "oneInEachByte", "oneInEachWord",
}

// workingRegisters are kept free of terms.
const workingRegisters = 8

type x86Update struct {
	*x86
	field                            func(string) operand.Mem
	term                             map[string]operand.Op
	weights, mean, square, gradients reg.Register
	rowStart, index, indexStep       reg.VecVirtual
}

// update generates four loops, with and without Adam and noise; see type updating in package kernel.
func (g *x86) update() {
	g.function("update", "func(u updating)", func() {
		field, termField := fields(g.Param("u")), fields(g.Param("u").Field("terms"))
		u := &x86Update{
			x86: g, field: field, term: g.broadcastTerms(termField),
			weights: g.word(field("weights")), mean: g.word(field("mean")),
			square: g.word(field("square")), gradients: g.word(field("gradients")),
			index: g.vector(),
		}
		colIndex := g.broadcast(field("colIndex"))
		u.rowStart = g.apply(g.VPADDD, g.apply(g.VPMULLD, g.tables.laneNumbers, colIndex), g.broadcast(field("index")))
		u.indexStep = g.apply(g.VPSLLD, operand.U8(log2(g.lanes)), colIndex)
		either := func(flag string, body func(bool)) {
			g.CMPB(termField(flag), operand.U8(0))
			g.branch(func() { body(false) }, func() { body(true) })
		}
		g.flushing(func() {
			either("adam", func(adam bool) { either("noisy", func(noisy bool) { u.rows(adam, noisy) }) })
		})
	})
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }

// broadcastTerms keeps as many terms in registers as fit, and the others on the stack, aligned.
func (g *x86) broadcastTerms(field func(string) operand.Mem) map[string]operand.Op {
	inRegisters := min(len(updateTermNames), g.registers-workingRegisters)
	stack := g.GP64()
	g.LEAQ(g.AllocLocal((len(updateTermNames)-inRegisters+1)*g.vectorSize()).Offset(g.vectorSize()), stack)
	g.ANDQ(operand.I8(-g.vectorSize()), stack)
	terms := map[string]operand.Op{}
	for i, name := range updateTermNames {
		v := g.broadcast(field(name))
		terms[name] = v
		if i >= inRegisters {
			terms[name] = operand.Mem{Base: stack, Disp: (i - inRegisters) * g.vectorSize()}
			g.VMOVUPS(v, terms[name])
		}
	}
	return terms
}

func (u *x86Update) rows(adam, noisy bool) {
	u.repeat("row", u.word(u.field("rows")), func() {
		if noisy {
			u.VMOVAPS(u.rowStart, u.index)
			u.VPADDD(u.broadcast(u.field("rowIndex")), u.rowStart, u.rowStart)
		}
		u.eachVector(u.field("cols"), func(p place) { u.step(p, adam, noisy) })
		for _, pointer := range []reg.Register{u.weights, u.mean, u.square} {
			u.ADDQ(u.field("stride"), pointer)
		}
		u.ADDQ(u.field("gradientStride"), u.gradients)
	})
}

func (u *x86Update) step(p place, adam, noisy bool) {
	direction := p.get(u.gradients)
	if adam {
		direction = u.precondition(p, direction)
	}
	change := u.apply(u.VMULPS, u.term["shrink"], p.get(u.weights))
	if noisy {
		t := u.byteSum()
		factor := u.apply(u.VMULPS, u.term["noiseCubic"], t)
		u.VFMADD213PS(u.term["noiseLinear"], t, factor)
		u.VFMADD231PS(t, factor, change)
	}
	u.VFNMADD231PS(u.term["rate"], direction, change)
	p.put(u.apply(u.VADDPS, change, p.get(u.weights)), u.weights)
}

func (u *x86Update) precondition(p place, gradient reg.VecVirtual) reg.VecVirtual {
	square := u.apply(u.VMULPS, u.term["beta2"], p.get(u.square))
	u.VFMADD231PS(u.apply(u.VMULPS, u.term["gain2"], gradient), gradient, square)
	p.put(square, u.square)
	u.VSQRTPS(square, square)
	mean := u.apply(u.VMULPS, u.term["beta1"], p.get(u.mean))
	u.VFMADD231PS(u.term["gain1"], gradient, mean)
	p.put(mean, u.mean)
	return u.apply(u.VDIVPS, u.apply(u.VADDPS, u.term["epsilon"], square), mean)
}

// byteSum follows the doc comment of kernel.Noise, and moves on to the next vector's indices.
func (u *x86Update) byteSum() reg.VecVirtual {
	fold := func(x reg.VecVirtual, by uint8) reg.VecVirtual {
		shifted := u.apply(u.VPSRLD, operand.U8(by), x)
		u.xor(x, shifted, shifted)
		return shifted
	}
	x := u.apply(u.VPMULLD, u.term["mix1"], fold(u.index, 16))
	u.VPADDD(u.indexStep, u.index, u.index)
	u.xor(u.term["keyHigh"], x, x)
	x = fold(u.apply(u.VPMULLD, u.term["mix2"], fold(x, 15)), 15)
	u.VPMADDUBSW(u.term["oneInEachByte"], x, x)
	u.VPMADDWD(u.term["oneInEachWord"], x, x)
	u.VPSUBD(u.term["centre"], x, x)
	u.VCVTDQ2PS(x, x)
	return x
}
