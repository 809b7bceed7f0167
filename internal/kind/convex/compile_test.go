package convex_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// The variables are a, b and c; the outcomes d1 and d2.
const preamble = `kind = "convex"
[[variable]]
name = "y"
items = ["a", "b", "c"]
[outcomes]
demand = ["d1", "d2"]
[define]
matrix = [[2, 1, 0], [1, 2, 0], [0, 0, 0]]
total = "sum(y)"
`

func compile(text string) (*convex.Program, error) {
	document, err := spec.Parse("spec.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	p, err := model.ParseProblem(document)
	if err != nil {
		return nil, err
	}
	return p.(*convex.Problem).Program(), nil
}

func mustCompile(t *testing.T, text string) *convex.Program {
	t.Helper()
	p, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func cost(formula string) string { return fmt.Sprintf("%s[cost]\nterm = %q\n", preamble, formula) }
func constraint(formula string) string {
	return fmt.Sprintf("%s[constraints]\nrule = %q\n", preamble, formula)
}

func TestFormulasHaveTheirValuesAndGradients(t *testing.T) {
	const d1, d2, price = 0.3, -0.7, 1.5
	square := func(x float64) float64 { return x * x }
	for formula, want := range map[string]func(a, b, c float64) float64{
		"2*a - b/4 + -c + 1e-1":              func(a, b, c float64) float64 { return 2*a - b/4 - c + 0.1 },
		"-2^2*a + 2^-1 + 2^3^2 - 8/2/2":      func(a, _, _ float64) float64 { return -4*a + 0.5 + 512 - 2 },
		"price * (a - d1)^2 + b**2 + c²":     func(a, b, c float64) float64 { return price*square(a-d1) + b*b + c*c },
		"sum(3 * max(0, demand - [a, b]))":   func(a, b, _ float64) float64 { return 3*max(0, d1-a) + 3*max(0, d2-b) },
		"max(a - demand[2], 0)^2":            func(a, _, _ float64) float64 { return square(max(0, a-d2)) },
		"-price * min(a, d1) + max(b, c)":    func(a, b, c float64) float64 { return -price*min(a, d1) + max(b, c) },
		"sum(abs(y - 0.2)) + abs(d2) * a":    func(a, b, c float64) float64 { return math.Abs(a-0.2) + math.Abs(b-0.2) + math.Abs(c-0.2) - d2*a },
		"norm([a - d1, 2*b]) + norm(y)^2":    func(a, b, c float64) float64 { return math.Hypot(a-d1, 2*b) + a*a + b*b + c*c },
		"a*a + (a+1)*(b-price) + b^2":        func(a, b, _ float64) float64 { return a*a + (a+1)*(b-price) + b*b },
		"3*(a-d1)^2 - (a+1)^2":               func(a, _, _ float64) float64 { return 3*square(a-d1) - square(a+1) },
		"price * a * a":                      func(a, _, _ float64) float64 { return price * a * a },
		"price * quad(y - 1, matrix)":        func(a, b, _ float64) float64 { return 2 * price * (square(a-1) + (a-1)*(b-1) + square(b-1)) },
		"dot(y, dot(matrix, y)) + total":     func(a, b, c float64) float64 { return 2*(a*a+a*b+b*b) + a + b + c },
		"sqrt(quad(y, matrix) + 4*c^2 + 1)":  func(a, b, c float64) float64 { return math.Sqrt(2*(a*a+a*b+b*b) + 4*c*c + 1) },
		"`unit price` * a * d1 / sqrt(2.25)": func(a, _, _ float64) float64 { return a * d1 },
	} {
		now := mustCompile(t, cost(formula)).NewCase(convex.Frame{}, nil)
		random := rand.New(rand.NewPCG(1, 1))
		now.Set([]float64{price}, []float64{d1, d2})
		for range 20 {
			y := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
			gradient := make([]float64, 3)
			if got := now.Cost(gradient, y); !(math.Abs(got-want(y[0], y[1], y[2])) < 1e-10) {
				t.Fatalf("%s at %v is %g, want %g", formula, y, got, want(y[0], y[1], y[2]))
			}
			for j := range y {
				up, down := slices.Clone(y), slices.Clone(y)
				up[j], down[j] = y[j]+1e-6, y[j]-1e-6
				if slope := (now.Cost(nil, up) - now.Cost(nil, down)) / 2e-6; !(math.Abs(slope-gradient[j]) < 1e-6) {
					t.Fatalf("%s at %v has the slope %g in %d, want %g", formula, y, gradient[j], j, slope)
				}
			}
		}
	}
}

func TestMistakesAreRefusedWithTheirPlace(t *testing.T) {
	doubling := preamble + "f0 = \"abs(a)\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf("f%d = \"f%d + f%d\"\n", i+1, i, i)
	}
	variable := "kind = \"convex\"\n[[variable]]\nname = \"x\"\n"
	for text, want := range map[string]string{
		cost("a * b"):                      "spec.toml:11: cost.term is not convex",
		cost("-(a - d1)^2"):                "is not convex",
		cost("1e12*a^2 - 1e-12*b^2"):       "is not convex",
		cost("a^2 + 3*a*b + b^2"):          "is not convex",
		cost("min(a, d1)"):                 "is not convex",
		cost("-norm(y)"):                   "is not convex",
		cost("sqrt(a)"):                    "is not convex",
		cost("a * a * a"):                  "is not convex",
		cost("quad([a,b], [[1,2],[2,1]])"): "is not convex",
		cost("price * a * b"):              "may not be convex",
		cost("(abs(a) - 1)^2"):             "may not stay convex",
		cost("1 / a"):                      "divides by the decision",
		cost("a^3"):                        "power other than 2",
		cost("a / 0"):                      "no finite value",
		cost("max(0, max(a, b))"):          "nests too much",
		cost("y"):                          "write sum(...)",
		cost("sum(y * demand)"):            "lists of 3 and 2",
		cost("sum(matrix * y)"):            "dot(matrix, list)",
		cost("y[4]"):                       "count from 1 to 3",
		cost("2 a"):                        `needs an operator such as + or * before "a"`,
		cost("1,5 * a"):                    `before ",5 * a"`,
		cost("(a + b"):                     `ends where it needs ")"`,
		cost(""):                           "ends where it needs a number or a name",
		cost("log(a)"):                     "none of the functions",
		cost("max(a)"):                     "write max(a, b)",
		cost(strings.Repeat("(", 1e5)):     "nested more than",
		doubling:                           "is too large",
		preamble + `loop = "1 + loop"`:     "spec.toml:10: define.loop is defined by way of itself",
		preamble + `a = 1`:                 "already taken",
		preamble + "[defaults]\ncap = 1":   "defaults.cap is not a context value",
		constraint("a + b"):                "ends where it needs <=, >= or ==",
		constraint("a^2 >= 1"):             "is not convex",
		constraint("norm(y) == 1"):         "an equality must be linear",
		constraint("a <= d1"):              "reads an outcome",
		constraint("sun <= 1"):             "limits none of the variables",
		constraint("sum(abs(y)) <= 1"):     "a variable and constraints of its own",
		constraint("norm(y) <= -1"):        "rule cannot be met",
		constraint("norm(y) <= 1") + "floor = \"a + b >= 2\"\nspare = \"c <= 5\"\nlive = \"a <= cap\"": "spec.toml:10: constraints leave no decision: rule, floor cannot hold together",
		variable + "max = 1\n[constraints]\nfloor = \"x >= 2\"":                                        "floor, x.max cannot hold together",
		variable + "min = 2\nmax = 1":                                                                  "spec.toml:2: variable.1 gives x a min of 2",
		variable + "min = [1, 2]":                                                                      "has 2 values for min",
		`kind = "convex"`:                                                                              "variable is missing",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s\ngot %v\nwant %s", strings.TrimPrefix(text, preamble), err, want)
		}
	}
}

func randomFormula(random *rand.Rand, depth int) string {
	if leaves := []string{"a", "b", "c", "a", "b", "y", "1", "2", "0", "-1", "d1", "price", "matrix"}; depth == 0 || random.IntN(6) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	shapes := []string{
		"(U + V)", "(U + V)", "(U - V)", "U * V", "U / V", "(U)^2", "-U", "max(U, V)", "min(U, V)", "abs(U)", "sqrt(U)",
		"norm([U, V])", "sum(U)", "dot(U, V)", "quad(U, V)", "U[2]",
	}
	return strings.NewReplacer("U", randomFormula(random, depth-1), "V", randomFormula(random, depth-1)).Replace(shapes[random.IntN(len(shapes))])
}

func TestWhatIsAcceptedIsConvex(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(2, 2)), 0
	point := func() []float64 { return []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()} }
	for range 1500 {
		formula := randomFormula(random, 3)
		p, err := compile(cost(formula))
		if err != nil {
			continue
		}
		now := p.NewCase(convex.Frame{}, nil)
		now.Set(point(), point())
		if now.CheckCost() != nil {
			continue
		}
		accepted++
		for range 20 {
			from, to := point(), point()
			middle := []float64{(from[0] + to[0]) / 2, (from[1] + to[1]) / 2, (from[2] + to[2]) / 2}
			if chord := (now.Cost(nil, from) + now.Cost(nil, to)) / 2; !(now.Cost(nil, middle) <= chord+1e-9*(1+math.Abs(chord))) {
				t.Fatalf("%s lies above its chord from %v to %v", formula, from, to)
			}
		}
	}
	if accepted < 150 {
		t.Errorf("only %d formulas were accepted", accepted)
	}
}

func FuzzFormula(f *testing.F) {
	for _, formula := range []string{"sum(max(0, demand - [a, b])^2)", "0 <= sqrt(quad(y, matrix)) <= `cap`", "y[1] == total / 2"} {
		f.Add(formula)
	}
	f.Fuzz(func(t *testing.T, formula string) {
		for _, text := range []string{cost(formula), constraint(formula)} {
			if _, err := compile(text); err != nil && !strings.HasPrefix(err.Error(), "spec.toml") {
				t.Errorf("the error has no place: %v", err)
			}
		}
	})
}
