package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86Tile is a tile of sums in registers.
type x86Tile struct {
	*x86
	field    func(string) operand.Mem
	sums     [][]reg.VecVirtual
	lastMask reg.Register
	ahead    reg.Register
}

// tile generates the product kernel for one shape; see type tiling in package kernel.
func (g *x86) tile(rows, vectors int, partial bool) string {
	return g.function(tileName(rows, vectors, partial), "func(t tiling)", func() {
		t := &x86Tile{x86: g, field: fields(g.Param("t")), sums: make([][]reg.VecVirtual, rows)}
		for r := range t.sums {
			for range vectors {
				t.sums[r] = append(t.sums[r], g.vector())
			}
		}
		if partial {
			t.lastMask = g.mask(t.field("lastLanes"))
		}
		g.flushing(t.strips)
	})
}

func (t *x86Tile) strips() {
	rowOffsets := t.rowOffsets()
	t.ahead = t.word(t.field("ahead"))
	column := t.GP64()
	t.XORQ(column, column)
	inStrip := func(matrix string) reg.GPVirtual {
		pointer := t.word(t.field(matrix))
		t.ADDQ(column, pointer)
		return pointer
	}
	t.repeat("strip", t.field("strips"), func() {
		dst, start, a := inStrip("dst"), inStrip("start"), t.word(t.field("a"))
		t.repeat("tile", t.word(t.field("tiles")), func() {
			t.CMPQ(t.field("start"), operand.U8(0))
			t.branch(t.clear, func() {
				t.walk(start, "startStride", func(sum reg.Register, at operand.Mem, mask reg.Register) { t.loadInto(sum, at, mask) })
			})
			t.addTerms(t.word(a), inStrip("b"), rowOffsets)
			t.walk(dst, "dstStride", t.store)
			next := t.word(t.field("aRowStride"))
			t.IMUL3Q(operand.U8(len(t.sums)), next, next)
			t.ADDQ(next, a)
		})
		t.ADDQ(operand.U32(len(t.sums[0])*t.vectorSize()), column)
	})
}

// rowOffsets reaches six rows of a from one pointer, with three registers and their multiples.
func (t *x86Tile) rowOffsets() []operand.Mem {
	offsets := []operand.Mem{{}}
	var stride reg.Register
	for row := 1; row < len(t.sums); row++ {
		if row == 1 {
			stride = t.word(t.field("aRowStride"))
		}
		offset := operand.Mem{Index: stride, Scale: uint8(row)}
		if row == 3 || row == 5 {
			offset = operand.Mem{Index: t.GP64(), Scale: 1}
			t.IMUL3Q(operand.U8(row), stride, offset.Index)
		}
		offsets = append(offsets, offset)
	}
	return offsets
}

func (t *x86Tile) maskFor(vector int) reg.Register {
	if vector == len(t.sums[0])-1 {
		return t.lastMask
	}
	return nil
}

func (t *x86Tile) clear() {
	for _, row := range t.sums {
		for _, sum := range row {
			t.xor(sum, sum, sum)
		}
	}
}

// walk pairs each sum with its place in a matrix, and leaves pointer at the next tile.
func (t *x86Tile) walk(pointer reg.Register, stride string, move func(reg.Register, operand.Mem, reg.Register)) {
	for _, row := range t.sums {
		for v, sum := range row {
			move(sum, operand.Mem{Base: pointer, Disp: v * t.vectorSize()}, t.maskFor(v))
		}
		t.ADDQ(t.field(stride), pointer)
	}
}

func (t *x86Tile) addTerms(a, b reg.Register, rowOffsets []operand.Mem) {
	aStride, bStride := t.word(t.field("aColStride")), t.word(t.field("bStride"))
	t.repeat("term", t.word(t.field("depth")), func() {
		right := make([]reg.VecVirtual, len(t.sums[0]))
		for r, row := range t.sums {
			at := rowOffsets[r]
			at.Base = a
			left := t.broadcast(at)
			for v, sum := range row {
				if r == 0 {
					right[v] = t.load(operand.Mem{Base: b, Disp: v * t.vectorSize()}, t.maskFor(v))
				}
				t.VFMADD231PS(right[v], left, sum)
			}
		}
		if len(t.sums) == tileRows {
			t.PREFETCHT1(operand.Mem{Base: t.ahead})
			t.PREFETCHT1(operand.Mem{Base: t.ahead, Disp: 64})
			t.ADDQ(t.field("aheadStep"), t.ahead)
		}
		t.ADDQ(aStride, a)
		t.ADDQ(bStride, b)
	})
}

// transposeBlocks turns 8×8 squares, four columns at a time: rows i and i+4
// share a register, so that no shuffle has to cross its halves.
func (g *x86) transposeBlocks() {
	const side, half = 8, 4
	g.function("transposeBlocks", "func(t transposition)", func() {
		field := fields(g.Param("t"))
		blocks := func(length string) reg.Register {
			count := g.word(field(length))
			g.SHRQ(operand.U8(3), count)
			return count
		}
		srcStride, dstStride := g.word(field("srcStride")), g.word(field("dstStride"))
		srcBand, dstBand := g.word(field("src")), g.word(field("dst"))
		g.repeat("band", blocks("rows"), func() {
			src, dst := g.word(srcBand), g.word(dstBand)
			g.repeat("block", blocks("cols"), func() {
				for range side / half {
					var rows [half]reg.VecVirtual
					row := g.word(src)
					for i := range rows {
						rows[i] = g.vector()
						g.VBROADCASTF128(operand.Mem{Base: row}, rows[i])
						g.VINSERTF128(operand.U8(1), operand.Mem{Base: row, Index: srcStride, Scale: half}, rows[i], rows[i])
						g.ADDQ(srcStride, row)
					}
					for _, interleave := range []func(...operand.Op){g.VUNPCKLPS, g.VUNPCKHPS} {
						upper, lower := g.apply(interleave, rows[1], rows[0]), g.apply(interleave, rows[3], rows[2])
						for _, join := range []func(...operand.Op){g.VUNPCKLPD, g.VUNPCKHPD} {
							g.VMOVUPS(g.apply(join, lower, upper), operand.Mem{Base: dst})
							g.ADDQ(dstStride, dst)
						}
					}
					g.ADDQ(operand.U8(half*floatSize), src)
				}
			})
			g.LEAQ(operand.Mem{Base: srcBand, Index: srcStride, Scale: side}, srcBand)
			g.ADDQ(operand.U8(side*floatSize), dstBand)
		})
	})
}

func (g *x86) saturate() {
	const chains = 12
	g.function("saturate", "func(rounds int) (operations int)", func() {
		rounds, operations, zero := g.word(address(g.Param("rounds"))), g.GP64(), g.zero()
		g.IMUL3Q(operand.U32(2*chains*g.lanes), rounds, operations)
		g.Store(operations, g.Return("operations"))
		var sums [chains]reg.VecVirtual
		for i := range sums {
			sums[i] = g.zero()
		}
		g.repeat("round", rounds, func() {
			for _, sum := range sums {
				g.VFMADD231PS(zero, zero, sum)
			}
		})
	})
}
