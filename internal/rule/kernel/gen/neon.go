package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
)

const neonSize = 16 // bytes in a vector

// neon writes arm64 assembly as text, since avo knows only x86.
type neon struct {
	text  bytes.Buffer
	stubs declarations
}

func generateNEON() {
	g := &neon{}
	g.text.WriteString(header + "#include \"textflag.h\"\n")
	g.stubs.tileTable("tilesNEON", 4, func(rows, vectors int) string { return g.tile(rows, vectors, false) })
	g.stubs.tileTable("partialTilesNEON", 4, func(rows, vectors int) string { return g.tile(rows, vectors, true) })
	g.relu()
	g.sigmoid()
	g.saturate()
	must(os.WriteFile("kernels_arm64.s", g.text.Bytes(), 0o644))
	g.stubs.write("kernels_arm64.go")
}

func (g *neon) emit(format string, args ...any) { fmt.Fprintf(&g.text, "\t"+format+"\n", args...) }

func (g *neon) label(name string) { fmt.Fprintf(&g.text, "\n%s:\n", name) }

func (g *neon) function(name, signature string, argumentWords int, body func()) string {
	name += "NEON"
	g.stubs.declare(name, signature)
	fmt.Fprintf(&g.text, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*argumentWords)
	body()
	g.emit("RET")
	return name
}

// repeat counts down a register, which must hold at least 1.
func (g *neon) repeat(name, count string, body func()) {
	g.label(name)
	body()
	g.emit("SUB $1, %s", count)
	g.emit("CBNZ %s, %s", count, name)
}

func (g *neon) zero(v int) { g.emit("VEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", v) }

func (g *neon) addProduct(sum, x, y int) { g.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", x, y, sum) }

// floatEncodings are the instructions on four floats that Go's assembler has no name for.
var floatEncodings = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00, "fmax": 0x4e20f400, "fmin": 0x4ea0f400,
}

// float sets dst = x∘y.
func (g *neon) float(instruction string, dst, x, y int) {
	g.emit("WORD $%#x // %s v%d.4s, v%d.4s, v%d.4s", floatEncodings[instruction]|uint32(y<<16|x<<5|dst), instruction, dst, x, y)
}

// tilingFields are those of package kernel's tiling, in order. go vet checks their offsets.
var tilingFields = []string{
	"dst", "start", "a", "b", "dstStride", "startStride", "bStride", "aRowStride", "aColStride",
	"strips", "tiles", "depth", "lastLanes", "ahead", "aheadStep",
}

// Registers that say how many lanes a partial vector has, from 1 to 3, and reach its third.
const lastLanes, thirdLane = "R14", "R15"

// move loads or stores vector v at offset from pointer. NEON has no masks, so
// a partial vector moves one or two lanes, and then perhaps the third.
func (g *neon) move(store, partial bool, v, offset int, pointer string) {
	emit := func(instruction, register, memory string) {
		if store {
			register, memory = memory, register
		}
		g.emit("%s %s, %s", instruction, memory, register)
	}
	register, memory := fmt.Sprintf("F%d", v), fmt.Sprintf("%d(%s)", offset, pointer)
	if !partial {
		emit("FMOVQ", register, memory)
		return
	}
	g.emit("TBNZ $1, %s, 3(PC)", lastLanes)
	emit("FMOVS", register, memory)
	g.emit("B 5(PC)")
	emit("FMOVD", register, memory)
	g.emit("TBZ $0, %s, 3(PC)", lastLanes)
	g.emit("ADD $%d, %s, %s", offset+2*floatSize, pointer, thirdLane)
	emit(map[bool]string{false: "VLD1", true: "VST1"}[store], fmt.Sprintf("V%d.S[2]", v), "("+thirdLane+")")
}

// tile keeps its sums from V0 up, then a row of b, and values of a in V30 and V31.
func (g *neon) tile(rows, vectors int, partial bool) string {
	const (
		dst, start, a, column, strips, tiles, depth = "R0", "R1", "R2", "R3", "R4", "R5", "R6"
		aTerm, aValue, bTerm, stride                = "R7", "R8", "R9", "R10"
		aRowStride, aColStride, bStride             = "R11", "R12", "R13"
	)
	field := func(name, register string) {
		g.emit("MOVD t_%s+%d(FP), %s", name, 8*slices.Index(tilingFields, name), register)
	}
	inStrip := func(name, register string) {
		field(name, register)
		g.emit("ADD %s, %s", column, register)
	}
	walk := func(store bool, pointer, strideName string) {
		field(strideName, stride)
		for r := range rows {
			for v := range vectors {
				g.move(store, partial && v == vectors-1, r*vectors+v, v*neonSize, pointer)
			}
			g.emit("ADD %s, %s", stride, pointer)
		}
	}
	term := func() {
		for v := range vectors {
			g.move(false, partial && v == vectors-1, rows*vectors+v, v*neonSize, bTerm)
		}
		g.emit("MOVD %s, %s", aTerm, aValue)
		for r := range rows {
			g.emit("VLD1R.P (%s)(%s), [V%d.S4]", aValue, aRowStride, 30+r%2)
			for v := range vectors {
				g.addProduct(r*vectors+v, rows*vectors+v, 30+r%2)
			}
		}
		g.emit("ADD %s, %s", aColStride, aTerm)
		g.emit("ADD %s, %s", bStride, bTerm)
	}
	tile := func() {
		for sum := range rows * vectors {
			g.zero(sum)
		}
		field("start", stride)
		g.emit("CBZ %s, started", stride)
		walk(false, start, "startStride")
		g.label("started")
		g.emit("MOVD %s, %s", a, aTerm)
		inStrip("b", bTerm)
		field("depth", depth)
		g.repeat("term", depth, term)
		walk(true, dst, "dstStride")
		for range rows {
			g.emit("ADD %s, %s", aRowStride, a)
		}
	}
	return g.function(tileName(rows, vectors, partial), "func(t tiling)", len(tilingFields), func() {
		if partial {
			field("lastLanes", lastLanes)
		}
		field("aRowStride", aRowStride)
		field("aColStride", aColStride)
		field("bStride", bStride)
		field("strips", strips)
		g.emit("MOVD ZR, %s", column)
		g.repeat("strip", strips, func() {
			inStrip("dst", dst)
			inStrip("start", start)
			field("a", a)
			field("tiles", tiles)
			g.repeat("tile", tiles, tile)
			g.emit("ADD $%d, %s", vectors*neonSize, column)
		})
	})
}

// mapValues has body replace each whole vector of the argument in V0.
func (g *neon) mapValues(body func()) {
	g.emit("MOVD values_base+0(FP), R0")
	g.emit("MOVD values_len+8(FP), R1")
	g.emit("LSR $2, R1")
	g.emit("CBZ R1, done")
	g.repeat("vector", "R1", func() {
		g.emit("VLD1 (R0), [V0.S4]")
		body()
		g.emit("VST1.P [V0.S4], %d(R0)", neonSize)
	})
	g.label("done")
}

func (g *neon) relu() {
	g.function("relu", activationSignature, 3, func() {
		g.zero(1)
		g.mapValues(func() { g.float("fmax", 0, 0, 1) })
	})
}

func (g *neon) sigmoid() {
	const value, rounded, whole, terms = 0, 1, 2, 16
	g.function("sigmoid", activationSignature, 3, func() {
		g.emit("MOVD $·sigmoidTerms(SB), R2")
		for i := range termCount {
			g.emit("VLD1R.P %d(R2), [V%d.S4]", floatSize, terms+i)
		}
		g.mapValues(func() {
			g.float("fmul", value, value, terms+termToPower)
			g.float("fmax", value, value, terms+termLow)
			g.float("fmin", value, value, terms+termHigh)
			g.float("fadd", rounded, value, terms+termRounder)
			g.float("fsub", whole, rounded, terms+termRounder)
			g.float("fsub", value, value, whole)
			series, free := terms+termSeries, whole+1
			horner := func(factor, term int) {
				g.emit("VMOV V%d.B16, V%d.B16", term, free)
				g.addProduct(free, series, factor)
				series, free = free, free+1
			}
			for term := termSeries + 1; term < termCount; term++ {
				horner(value, terms+term)
			}
			g.emit("VSHL $%d, V%d.S4, V%[2]d.S4", mantissaBits, rounded)
			g.emit("VADD V%d.S4, V%d.S4, V%[2]d.S4", terms+termOne, rounded)
			horner(rounded, terms+termOne)
			g.float("fdiv", value, terms+termOne, series)
		})
	})
}

func (g *neon) saturate() {
	const chains = 24
	g.function("saturate", "func(rounds int) (operations int)", 2, func() {
		g.emit("MOVD rounds+0(FP), R0")
		g.emit("MOVD $%d, R1", 2*chains*neonSize/floatSize)
		g.emit("MUL R0, R1")
		g.emit("MOVD R1, operations+8(FP)")
		for v := range chains + 1 {
			g.zero(v)
		}
		g.repeat("round", "R0", func() {
			for sum := range chains {
				g.addProduct(sum, chains, chains)
			}
		})
	})
}
