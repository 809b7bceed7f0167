package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatSize = 4
	maxLanes  = 16
)

// x86 generates kernels for one vector width. All that differs between AVX2
// and AVX-512 is in its methods in this file, and in reluSlope's comparison.
type x86 struct {
	*build.Context
	stubs            *declarations
	tables           tables
	name             string
	lanes, registers int
	labels           int
}

type tables struct {
	masks       operand.Mem // maxLanes words of ones, then as many of zeros
	laneNumbers operand.Mem // 0, 1, 2, ...
}

func newTables(ctx *build.Context) tables {
	table := func(name string, length int, word func(i int) uint32) operand.Mem {
		mem := ctx.StaticGlobal(name)
		ctx.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := range length {
			ctx.AppendDatum(operand.U32(word(i)))
		}
		return mem
	}
	return tables{
		masks:       table("masks", 2*maxLanes, func(i int) uint32 { return uint32(i/maxLanes) - 1 }),
		laneNumbers: table("laneNumbers", maxLanes, func(i int) uint32 { return uint32(i) }),
	}
}

func (g *x86) wide() bool { return g.lanes == maxLanes }

func (g *x86) vectorSize() int { return g.lanes * floatSize }

// function generates body as a function of this width, and returns its name.
func (g *x86) function(name, signature string, body func()) string {
	name += g.name
	g.stubs.declare(name, signature)
	g.Function(name)
	g.SignatureExpr(signature)
	g.labels = 0
	body()
	g.VZEROUPPER()
	g.RET()
	return name
}

// flushing runs body with subnormal inputs and results taken as zero. Go never
// moves a goroutine to another thread inside assembly, so the mode cannot leak.
func (g *x86) flushing(body func()) {
	const flushToZero, denormalsAreZero = 0x8000, 0x40
	slots, mode := g.AllocLocal(8), g.GP32()
	g.VSTMXCSR(slots)
	g.MOVL(slots, mode)
	g.ORL(operand.U32(flushToZero|denormalsAreZero), mode)
	g.MOVL(mode, slots.Offset(4))
	g.VLDMXCSR(slots.Offset(4))
	body()
	g.VLDMXCSR(slots)
}

func (g *x86) label(name string) string {
	g.labels++
	return fmt.Sprint(name, g.labels)
}

// repeat counts down count, which must be at least 1.
func (g *x86) repeat(name string, count operand.Op, body func()) {
	top := g.label(name)
	g.Label(top)
	body()
	g.DECQ(count)
	g.JNZ(operand.LabelRef(top))
}

// branch follows a comparison: it runs ifZero if that set the zero flag.
func (g *x86) branch(ifZero, otherwise func()) {
	zero, done := g.label("zero"), g.label("done")
	g.JZ(operand.LabelRef(zero))
	otherwise()
	g.JMP(operand.LabelRef(done))
	g.Label(zero)
	ifZero()
	g.Label(done)
}

// address is where a part of an argument lies.
func address(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	must(err)
	return basic.Addr
}

// fields returns a function that finds the fields of a struct argument.
func fields(c gotypes.Component) func(name string) operand.Mem {
	return func(name string) operand.Mem { return address(c.Field(name)) }
}

// word copies 64 bits into a new register.
func (g *x86) word(from operand.Op) reg.GPVirtual {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

func (g *x86) vector() reg.VecVirtual {
	if g.wide() {
		return g.ZMM()
	}
	return g.YMM()
}

func (g *x86) broadcast(from operand.Op) reg.VecVirtual {
	v := g.vector()
	g.VBROADCASTSS(from, v)
	return v
}

// apply runs a three-operand instruction into a new register. As in all Go assembly, it gives y∘x.
func (g *x86) apply(instruction func(...operand.Op), x, y operand.Op) reg.VecVirtual {
	v := g.vector()
	instruction(x, y, v)
	return v
}

func (g *x86) xor(x, y, dst operand.Op) {
	if g.wide() {
		g.VPXORD(x, y, dst)
	} else {
		g.VPXOR(x, y, dst)
	}
}

func (g *x86) zero() reg.VecVirtual {
	v := g.vector()
	g.xor(v, v, v)
	return v
}

// mask selects the first count lanes, from none to all.
func (g *x86) mask(count operand.Op) reg.Register {
	table, back, ones := g.GP64(), g.word(count), g.vector()
	g.LEAQ(g.tables.masks, table)
	g.NEGQ(back)
	g.VMOVUPS(operand.Mem{Base: table, Index: back, Scale: floatSize, Disp: maxLanes * floatSize}, ones)
	if !g.wide() {
		return ones
	}
	bits := g.K()
	g.VPTESTMD(ones, ones, bits)
	return bits
}

// loadInto reads the lanes in mask, or all of them if it is nil, and zeroes the others.
func (g *x86) loadInto(dst reg.Register, from operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		g.VMOVUPS(from, dst)
	case g.wide():
		g.VMOVUPS_Z(from, mask, dst)
	default:
		g.VMASKMOVPS(from, mask, dst)
	}
}

func (g *x86) load(from operand.Mem, mask reg.Register) reg.VecVirtual {
	v := g.vector()
	g.loadInto(v, from, mask)
	return v
}

func (g *x86) store(v reg.Register, to operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		g.VMOVUPS(v, to)
	case g.wide():
		g.VMOVUPS(v, mask, to)
	default:
		g.VMASKMOVPS(v, mask, to)
	}
}

// place is the vector that a loop has reached, in each of the arrays that it walks.
type place struct {
	*x86
	offset, mask reg.Register
}

func (p place) in(array reg.Register) operand.Mem {
	return operand.Mem{Base: array, Index: p.offset, Scale: floatSize}
}

func (p place) get(array reg.Register) reg.VecVirtual { return p.load(p.in(array), p.mask) }

func (p place) put(v, array reg.Register) { p.store(v, p.in(array), p.mask) }

// eachVector generates body for the whole vectors in length values, and again, masked, for the rest.
func (g *x86) eachVector(length operand.Op, body func(place)) {
	offset, whole := g.GP64(), g.word(length)
	g.XORQ(offset, offset)
	g.ANDQ(operand.I8(-g.lanes), whole)
	top, rest, done := g.label("vector"), g.label("rest"), g.label("done")
	g.JZ(operand.LabelRef(rest))
	g.Label(top)
	body(place{x86: g, offset: offset})
	g.ADDQ(operand.U8(g.lanes), offset)
	g.CMPQ(offset, whole)
	g.JB(operand.LabelRef(top))

	g.Label(rest)
	left := g.word(length)
	g.SUBQ(offset, left)
	g.JZ(operand.LabelRef(done))
	body(place{x86: g, offset: offset, mask: g.mask(left)})
	g.Label(done)
}
