package earnings

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	maxLineBytes = 4 << 20
	// maxDecisions is 19 years of one a minute.
	maxDecisions = 10_000_000
)

// decision is a logged command, which held from start up to end. Values that the log does not have are NaN.
type decision struct {
	start, end                  int64
	commandedW, rawW, measuredW float64
	price, expectedPrice        float64
	socPercent, endSocPercent   float64
	source, reason, model       string
	shadow, followsLoad         bool
	// A decision under awards of reserve has their powers by product, and the values of the series.
	awardsW, series map[string]float64
}

// Log gathers the decisions of one controller's exports, which may overlap.
type Log struct {
	decisions []decision
	priceUnit string
	answers   int

	// metered marks the log of a battery behind a meter, and measured one with measured power.
	metered, measured bool
	settlements       []settlement
}

// Read adds an export in JSON Lines, which messages call name.
func (l *Log) Read(name string, r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) > 0 {
			if err := l.add(line); err != nil {
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than the limit of %d MiB", name, number, maxLineBytes>>20)
	}
	return lines.Err()
}

func (l *Log) add(line []byte) error {
	var record protocol.Record
	if line[0] != '{' {
		return errors.New("not JSON Lines: give the plain output of `edgeruled log`")
	}
	if err := json.Unmarshal(line, &record); err != nil {
		return fmt.Errorf("not a whole log record: %w", err)
	}
	c := record.Command
	switch {
	case record.Answer != nil:
		l.answers++
		return nil
	case c == nil || record.Time.IsZero():
		return errors.New("not a record of `edgeruled log`: it has no time or no power_w")
	case len(l.decisions) == maxDecisions:
		return fmt.Errorf("more than the limit of %d decisions", maxDecisions)
	case (c.Price != nil || c.Settlement != nil) && c.PriceUnit != "" && l.priceUnit != "" && c.PriceUnit != l.priceUnit:
		return fmt.Errorf("the price's unit changes from %.20q to %.20q: report on the two parts one by one", l.priceUnit, c.PriceUnit)
	case c.Price != nil || c.Settlement != nil:
		l.priceUnit = cmp.Or(c.PriceUnit, l.priceUnit)
	}
	l.metered = l.metered || c.Mode != ""
	l.measured = l.measured || c.MeasuredPowerW != nil || c.GridPowerW != nil
	if c.Settlement != nil {
		l.settlements = append(l.settlements, settlement{*c.Settlement, orNaN(c.EndSocPercent)})
	}
	if len(c.AwardsW) == 0 {
		c.Series = nil
	}
	l.decisions = append(l.decisions, decision{
		awardsW: c.AwardsW, series: c.Series,
		start: record.Time.Unix(), end: c.Until.Unix(),
		commandedW: c.PowerW, rawW: c.RawPowerW, measuredW: orNaN(c.MeasuredPowerW),
		price: orNaN(c.Price), expectedPrice: orNaN(c.PlannedPrice),
		socPercent: orNaN(c.Inputs.SocPercent), endSocPercent: orNaN(c.EndSocPercent),
		source: c.Source, reason: c.Reason, model: record.Model, shadow: c.Shadow, followsLoad: c.Mode == string(home.FollowLoad),
	})
	return nil
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// unfinished reports whether nothing was recorded of how the decision ended.
func (d decision) unfinished() bool { return math.IsNaN(d.measuredW) && math.IsNaN(d.endSocPercent) }

func (d decision) hours() float64 { return float64(d.end-d.start) / 3600 }

// inOrder returns the decisions oldest first, each ending by the next one's
// start. Of two at one time it keeps the finished one, or else the later.
func (l *Log) inOrder() []decision {
	instant := func(d decision) bool { return d.end <= d.start }
	all := slices.DeleteFunc(slices.Clone(l.decisions), instant)
	finished := func(d decision) int {
		if d.unfinished() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b decision) int { return cmp.Or(cmp.Compare(a.start, b.start), finished(a)-finished(b)) })
	for i := 1; i < len(all); i++ {
		all[i-1].end = min(all[i-1].end, all[i].start)
	}
	last := len(all) - 1
	if last > 0 && all[last].unfinished() {
		all = all[:last] // it was still running at the export
	}
	return slices.DeleteFunc(all, instant)
}
