package size

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
)

// cell is one combination of the axes' values.
type cell struct {
	// values has one entry for each axis, and set holds the same as assignments for --set.
	values, set []string
	document    *spec.Document
	problem     problem.Problem
	storage     train.Storage

	// The rest is known after the backtest.
	modelID  string
	trained  model.Provenance
	costs    train.Costs
	warnings []string
}

// newCells returns every combination, with the last axis changing fastest. It refuses any invalid one before work starts.
func newCells(base *spec.Document, axes []Axis) ([]*cell, error) {
	combinations := [][]string{nil}
	for _, axis := range axes {
		var longer [][]string
		for _, start := range combinations {
			for _, value := range axis.values {
				longer = append(longer, append(slices.Clone(start), value))
			}
		}
		combinations = longer
	}
	var cells []*cell
	for _, values := range combinations {
		c := &cell{values: values, document: base.Clone()}
		if err := c.apply(axes); err != nil {
			return nil, err
		}
		cells = append(cells, c)
		if c.storage.Currency != cells[0].storage.Currency || c.storage.BehindMeter != cells[0].storage.BehindMeter {
			return nil, fmt.Errorf("%s and %s cannot be compared: all cells need one currency, and must all be on a market or all behind a meter",
				cells[0].name(), c.name())
		}
	}
	return cells, nil
}

// apply sets the cell's keys. An axis of hours comes last, so the capacity is known by then.
func (c *cell) apply(axes []Axis) error {
	for i, axis := range axes {
		flag := "--vary"
		value := c.values[i]
		if axis.hours {
			if err := c.parse(); err != nil {
				return err
			}
			if c.storage.FirstKWh == 0 {
				return errors.New("--hours sets the power of [battery], and the spec has none")
			}
			hours, _ := number(value)
			flag = "--hours " + value + ", which makes"
			value = formatExactly(c.storage.FirstKWh / hours)
		}
		for _, key := range axis.keys {
			c.set = append(c.set, key+"="+value)
			if err := c.document.SetBy(flag, key+"="+value); err != nil {
				return err
			}
		}
	}
	return c.parse()
}

func (c *cell) parse() (err error) {
	c.problem, err = model.ParseProblem(c.document)
	if err != nil {
		return err
	}
	sizer, ok := train.KindOf(c.problem).(train.Sizer)
	if !ok {
		return c.document.Locate(spec.Invalid("kind", "is %q, and only a battery can be sized", c.problem.Shared().Kind))
	}
	c.storage = sizer.Storage(c.problem)
	return nil
}

func (c *cell) name() string { return strings.Join(c.set, " ") }

// withoutStorage returns the daily costs that the batteries' own gain is counted from.
func (c *cell) withoutStorage() []float64 {
	if c.costs.WithoutStorage != nil {
		return c.costs.WithoutStorage
	}
	return c.costs.Reference
}

func (c *cell) hasStorage() bool { return c.storage.KWh > 0 }

// lines groups the cells that differ only on one axis, in the grid's order.
func lines(cells []*cell, axis int) [][]*cell {
	var all [][]*cell
	places := map[string]int{}
	for _, c := range cells {
		others := fmt.Sprintf("%q", slices.Delete(slices.Clone(c.values), axis, axis+1))
		place, known := places[others]
		if !known {
			place = len(all)
			places[others] = place
			all = append(all, nil)
		}
		all[place] = append(all[place], c)
	}
	return all
}

// capacityAxis returns the first axis along which the capacity changes, or -1.
func capacityAxis(cells []*cell) int {
	for axis := range cells[0].values {
		line := lines(cells, axis)[0]
		if slices.ContainsFunc(line, func(c *cell) bool { return c.storage.KWh != line[0].storage.KWh }) {
			return axis
		}
	}
	return -1
}
