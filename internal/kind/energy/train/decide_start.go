package train

import (
	"fmt"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// startField is a --context of `edgerule decide`: one number, or one for each block.
type startField struct {
	name        string
	least, most float64
	blocks      int
	set         func(values []float64)
}

// readStart reads how a day starts from the question's context. It gives the plant its charge.
func (m market) readStart(question train.Question, midnight time.Time, plant *backtest.Plant) (start backtest.Start, err error) {
	b := &m.Battery
	plant.SocPercent = 100 * b.RestingLevel(battery.NoLimits())
	fields := []startField{{name: "soc_percent", most: 100, set: func(v []float64) { plant.SocPercent = v[0] }}}
	if b.MaxRampKWPerSlot != nil {
		fields = append(fields, startField{name: "power_kw", least: -b.ChargeKW, most: b.DischargeKW, set: func(v []float64) { start.PowerW = 1000 * v[0] }})
	}
	if b.MaxCyclesPerYear != nil {
		fields = append(fields, startField{name: "cycles_left", most: *b.MaxCyclesPerYear, set: func(v []float64) { start.CyclesLeft = &v[0] }})
	}
	for _, product := range m.Reserve.Names() {
		blocks := m.Reserve.Blocks(product, midnight)
		fields = append(fields, startField{name: "award_" + product + "_kw", most: max(b.ChargeKW, b.DischargeKW), blocks: len(blocks), set: func(v []float64) {
			for i, block := range blocks {
				start.Awards = append(start.Awards, message.AwardBlock{Product: product, Start: block.Start, End: block.End, PowerW: 1000 * v[min(i, len(v)-1)]})
			}
		}})
	}
	var names []string
	for _, field := range fields {
		names = append(names, field.name)
	}
	if err := question.CheckContext(names); err != nil {
		return start, err
	}
	for _, field := range fields {
		text, given := question.Context[field.name]
		if !given {
			continue
		}
		if err := field.read(fmt.Sprint(text)); err != nil {
			return start, cli.WrongCall("--context %s: %v", field.name, err)
		}
	}
	return start, nil
}

func (f startField) read(text string) error {
	parts := []string{text}
	if f.blocks > 0 {
		parts = strings.Split(text, ",")
	}
	if len(parts) > 1 && len(parts) != f.blocks {
		return fmt.Errorf("give one power for the day, or one for each of its %d blocks, not %d", f.blocks, len(parts))
	}
	var values []float64
	for _, part := range parts {
		value, err := input.ParseNumber([]byte(part))
		if err != nil || value < f.least || value > f.most {
			return fmt.Errorf("%.40q is not a number from %g to %g", part, f.least, f.most)
		}
		values = append(values, value)
	}
	f.set(values)
	return nil
}
