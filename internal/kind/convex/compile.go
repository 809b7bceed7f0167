package convex

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// maxWork bounds the coefficients that compiling makes, since definitions that use each other can double them.
const maxWork = 2_000_000

// Program is a compiled spec. It is only read, so goroutines may share it.
type Program struct {
	// Variables are the decision's names, and Outcomes the outcome's columns.
	Variables, Outcomes []string
	// Inputs are the context values that formulas read. The limits' come first.
	Inputs []Input

	tape        *tape
	terms       []term
	limits      []limit
	limitInputs int
	// The cost's atoms: a solve needs the constant ones once, and the others for each scenario.
	constantAtoms, varyingAtoms []atom
}

// Input is a context value that a formula reads.
type Input struct {
	Name string
	// Key is the first formula that reads it.
	Key string
	// Default may be nil.
	Default *float64
}

// term is a part of the cost.
type term struct {
	name string
	form
}

// limit keeps its form at most at, or equal to, 0.
type limit struct {
	name string
	form
	equal bool
}

// formulaError is what is wrong with the key being compiled. It is raised as a panic,
// deep in a formula, and compileKey recovers it.
type formulaError struct {
	key, cause string
}

func refuse(format string, args ...any) { panic(formulaError{cause: fmt.Sprintf(format, args...)}) }

// compileKey runs work, and returns its formulaError as an error about key, unless that names a key of its own.
func compileKey(key string, work func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case formulaError:
			if caught.key != "" {
				key = caught.key
			}
			err = &spec.KeyError{Key: key, Cause: caught.cause}
		default:
			panic(caught)
		}
	}()
	work()
	return nil
}

type compiler struct {
	program *Program
	tape    *tape
	names   map[string]value
	// definitions are compiled when first used. Those in progress are open.
	definitions           map[string]any
	open                  map[string]bool
	key                   string
	work, stepWork, depth int
}

// compile returns the spec's program. It refuses a formula that is not convex,
// and constraints that conflict whatever the context.
func (s *Spec) compile() (*Program, error) {
	p := &Program{tape: newTape()}
	c := &compiler{program: p, tape: p.tape, names: map[string]value{}, definitions: s.Define, open: map[string]bool{}}
	err := c.declareVariables(s.Variables)
	section := func(title string, names []string, compile func(name string)) {
		for _, name := range names {
			c.key = title + "." + name
			if err == nil {
				err = compileKey(c.key, func() { compile(name) })
			}
		}
	}
	section("outcomes", sortedKeys(s.Outcomes), func(name string) { c.declareOutcome(name, s.Outcomes[name]) })
	section("define", sortedKeys(s.Define), func(name string) {
		c.declare(name, value{})
		delete(c.names, name)
	})
	section("constraints", sortedKeys(s.Constraints), func(name string) { c.addConstraint(name, s.Constraints[name]) })
	p.limitInputs = len(p.Inputs)
	section("cost", sortedKeys(s.Cost), func(name string) { c.addTerm(name, s.Cost[name]) })
	inputs := len(p.Inputs)
	section("define", sortedKeys(s.Define), func(name string) { c.lookUp(name) })
	p.Inputs = p.Inputs[:inputs] // an unused definition asks nothing of a request
	section("defaults", sortedKeys(s.Defaults), func(name string) {
		i := c.inputIndex(name)
		if i < 0 {
			refuse("is not a context value that the cost or a constraint reads")
		}
		p.Inputs[i].Default = new(s.Defaults[name])
	})
	if err != nil {
		return nil, err
	}
	p.tape.places = nil
	return p, p.checkFixedLimits()
}

func sortedKeys[T any](table map[string]T) []string { return slices.Sorted(maps.Keys(table)) }

// countWork adds to the coefficients made so far, and refuses a spec that needs too many.
func (c *compiler) countWork(work int) {
	c.work += work
	if c.work > maxWork {
		refuse("is too large: the formulas are past the limit of %d coefficients", maxWork)
	}
}

// descend counts a level of nesting, until the function that it returns is called.
func (c *compiler) descend() func() {
	c.depth++
	if c.depth > maxDepth {
		refuse("is nested more than %d deep", maxDepth)
	}
	return func() { c.depth-- }
}

func (c *compiler) varies(s slot) bool { return !c.tape.isConstant(s) }

func (c *compiler) outcomeIndex(column string) int {
	return slices.IndexFunc(c.program.Outcomes, func(o string) bool { return strings.EqualFold(o, column) })
}

func (c *compiler) inputIndex(name string) int {
	return slices.IndexFunc(c.program.Inputs, func(input Input) bool { return strings.EqualFold(input.Name, name) })
}

func (c *compiler) outcome(column string) form {
	return fixed(c.tape.enter(step{operation: readOutcome, a: slot(c.outcomeIndex(column))}, linearly))
}

// lookUp returns what a name stands for. One that the spec does not give is a value of the context.
func (c *compiler) lookUp(name string) value {
	v, known := c.names[name]
	if known {
		return v
	}
	definition, defined := c.definitions[name]
	if defined {
		if c.open[name] {
			refuse("is defined by way of itself")
		}
		c.open[name] = true
		var invalid *spec.KeyError
		if errors.As(compileKey("define."+name, func() { c.names[name] = c.define(definition) }), &invalid) {
			panic(formulaError{invalid.Key, invalid.Cause})
		}
		return c.names[name]
	}
	if c.outcomeIndex(name) >= 0 {
		return scalar(c.outcome(name))
	}
	if c.inputIndex(name) < 0 {
		c.countWork(len(c.program.Inputs) / 8)
		c.program.Inputs = append(c.program.Inputs, Input{Name: name, Key: c.key})
	}
	return scalar(fixed(c.tape.enter(step{operation: readContext, a: slot(c.inputIndex(name))}, notAtAll)))
}

func (c *compiler) define(definition any) value {
	defer c.descend()()
	var entries []value
	switch definition := definition.(type) {
	case int64:
		return scalar(c.number(float64(definition)))
	case float64:
		return scalar(c.number(definition))
	case string:
		return c.parse(definition)
	case []any:
		for _, entry := range definition {
			entries = append(entries, c.define(entry))
		}
	default:
		refuse("must be a number, a formula in quotes, or a list of those")
	}
	return c.list(entries)
}

func (c *compiler) addTerm(name, formula string) {
	v := c.parse(formula)
	if len(v.items) > 1 {
		refuse("is a list of %d items, and a cost is one number: write sum(...) around it", len(v.items))
	}
	p := c.program
	f := c.toSquares(v.items[0])
	p.terms = append(p.terms, term{name, f})
	for _, a := range f.atoms {
		if a.hasSlot(c.varies) {
			p.varyingAtoms = append(p.varyingAtoms, a)
		} else {
			p.constantAtoms = append(p.constantAtoms, a)
		}
	}
	c.stepWork += stepWork(f.atoms)
	if c.stepWork > maxStepWork {
		refuse("is too large to solve: it has too many squares, maxes and norms of many variables each")
	}
}

func (c *compiler) addConstraint(name, formula string) {
	before := len(c.program.limits)
	c.newParser(formula).comparisons(func(difference value, equal bool) {
		for i, f := range difference.items {
			label := name
			if len(difference.items) > 1 {
				label = fmt.Sprintf("%s[%d]", name, i+1)
			}
			c.addLimit(limit{label, f, equal})
		}
	})
	if !slices.ContainsFunc(c.program.limits[before:], func(l limit) bool { return !l.isFixed() }) {
		names := slices.Sorted(maps.Keys(c.names))
		refuse("limits none of the variables; the spec's names are %.200s", strings.Join(names, ", "))
	}
}

func (c *compiler) addLimit(l limit) {
	if l.hasSlot(func(s slot) bool { return c.tape.follows[s] != notAtAll }) {
		refuse("reads an outcome, which is not known when deciding: charge for it in the cost, with max(0, ...)")
	}
	if l.equal && !l.isAffine() {
		refuse("is not convex: an equality must be linear in the decision")
	}
	l.form = c.toSquares(l.form)
	atoms := (form{atoms: l.atoms})
	if !atoms.isOnly(square) && (!atoms.isOnly(norm) || len(l.atoms) > 1) {
		refuse("must be linear, quadratic, or have one norm or abs: give each max or abs a variable and constraints of its own, or charge for it in the cost")
	}
	if len(c.program.limits) == maxLimits {
		refuse("is past the limit of %d constraints and bounds", maxLimits)
	}
	c.program.limits = append(c.program.limits, l)
}
