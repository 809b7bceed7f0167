package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) asinh() {
	g.function("asinh", activationSignature, func() {
		terms := g.terms("·asinhTerms", 7)
		one, leastMantissa, ln2, coefficients := terms[0], terms[1], terms[2], terms[3:]
		zero := g.zero()
		g.mapValues(func(v reg.VecVirtual) reg.VecVirtual {
			size, sign := g.apply(g.VMAXPS, v, g.apply(g.VSUBPS, v, zero)), g.vector()
			g.xor(size, v, sign)
			g.VFMADD213PS(one, v, v)
			g.VSQRTPS(v, v)
			g.VADDPS(size, v, v)
			n := g.apply(g.VPSRLD, operand.U8(mantissaBits), g.apply(g.VPSUBD, leastMantissa, v))
			m := g.apply(g.VPSUBD, g.apply(g.VPSLLD, operand.U8(mantissaBits), n), v)
			s := g.apply(g.VDIVPS, g.apply(g.VADDPS, one, m), g.apply(g.VSUBPS, one, m))
			result := g.apply(g.VMULPS, s, g.polynomial(coefficients, g.apply(g.VMULPS, s, s)))
			g.VCVTDQ2PS(n, n)
			g.VFMADD231PS(ln2, n, result)
			g.xor(sign, result, result)
			return result
		})
	})
}
