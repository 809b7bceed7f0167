package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/unit"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// NEM12 is the format of Australia's meter data. The first cell of a record gives its type.
const (
	nem12Header  = "100"
	nem12Channel = "200" // names the meter and the channel of the days that follow
	nem12Day     = "300" // a date, and a value for each interval
	nem12Quality = "400" // of some of the last day's intervals
	nem12Service = "500"
	nem12End     = "900"
)

// nem12Start returns the index of the first channel's record, or none in a file of another format.
// Some retailers leave the header record out.
func nem12Start(sample []record) int {
	for i := range min(len(sample)-1, 10) {
		cells := sample[i].cells
		if cells[0] == nem12Channel && len(cells) >= 9 && sample[i+1].cells[0] == nem12Day {
			return i
		}
	}
	return none
}

// nem12Reader converts a NEM12 file to a table with one row for each interval.
type nem12Reader struct {
	table   derived
	channel []string // the cells that all of a channel's rows begin with
	scale   string
	step    time.Duration

	// The latest day is kept here, since quality records may follow and change it.
	day    time.Time
	line   int
	values []string
}

func readNEM12(s *sheet, next func() (record, error), quota *budget) (*sheet, error) {
	headers := []string{"nmi", "channel", "unit", "start", "end", valueColumn}
	kinds := []content{holdsText, holdsText, holdsText, holdsTime, holdsTime, holdsNumber}
	n := &nem12Reader{table: s.derive("NEM12", headers, kinds, quota)}
	n.table.stack = &stack{names: 1, values: 5}
	if s.separator == ',' {
		n.table.decimal = spec.DecimalPoint
	}
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if r.cells[0] != nem12Quality {
			if err := n.addDay(); err != nil {
				return nil, err
			}
		}
		if err := n.read(r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", s.name, r.line, err)
		}
	}
	if err := n.addDay(); err != nil {
		return nil, err
	}
	return n.table.finish()
}

func (n *nem12Reader) read(r record) error {
	switch r.cells[0] {
	case nem12Channel:
		return n.readChannel(r.cells)
	case nem12Day:
		return n.readDay(r)
	case nem12Quality:
		return n.readQuality(r.cells)
	case nem12Header, nem12Service, nem12End:
		return nil
	}
	return fmt.Errorf("%q begins no record of NEM12", clip(r.cells[0]))
}

func (n *nem12Reader) readChannel(cells []string) error {
	minutes, err := strconv.Atoi(cellAt(cells, 8))
	if err != nil || minutes < 1 || 60%minutes != 0 {
		return fmt.Errorf("the interval's length is %q, and must be minutes that divide an hour", clip(cellAt(cells, 8)))
	}
	n.step = time.Duration(minutes) * time.Minute
	nmi := cells[1]
	suffix := cells[4]
	n.channel = []string{nmi, suffix, cells[7]}
	n.scale = ""
	energy := unit.Energy(cells[7])
	if energy.Watts != 0 {
		n.channel[2] = "kWh"
	}
	if energy.Watts != 0 && energy.Energy != "kWh" {
		n.scale = fmt.Sprintf("e%.0f", math.Log10(energy.Watts/1000))
	}
	// Neither market has summer time. Western Australia's meters are numbered from 8001 to 8020.
	n.table.zone = spec.KnownZone("Australia/Brisbane")
	if nmi >= "8001" && nmi < "8021" {
		n.table.zone = spec.KnownZone("Australia/Perth")
	}
	return nil
}

func (n *nem12Reader) readDay(r record) error {
	day, err := time.Parse("20060102", cellAt(r.cells, 1))
	if err != nil {
		return fmt.Errorf("%q is not a date such as 20250131", clip(cellAt(r.cells, 1)))
	}
	intervals := int(24 * time.Hour / n.step)
	quality := cellAt(r.cells, 2+intervals)
	if len(r.cells) < 2+intervals || classify(quality) == holdsNumber {
		return fmt.Errorf("the day must have %d values, one for each %.0f minutes", intervals, n.step.Minutes())
	}
	n.day = day
	n.line = r.line
	n.values = slices.Clone(r.cells[2 : 2+intervals])
	if isNullQuality(quality) {
		clear(n.values)
	}
	return nil
}

func (n *nem12Reader) readQuality(cells []string) error {
	first, _ := strconv.Atoi(cellAt(cells, 1))
	last, _ := strconv.Atoi(cellAt(cells, 2))
	if first < 1 || last < first || last > len(n.values) {
		return errors.New("the record names no intervals of the day before it")
	}
	if isNullQuality(cellAt(cells, 3)) {
		clear(n.values[first-1 : last])
	}
	return nil
}

// isNullQuality reports whether the flag marks intervals that were not measured. Their values are
// written as zeros.
func isNullQuality(flag string) bool { return strings.EqualFold(flag, "N") }

func (n *nem12Reader) addDay() error {
	const layout = "2006-01-02 15:04"
	var cells []string
	end := n.day.Format(layout)
	for i, value := range n.values {
		start := end
		end = n.day.Add(time.Duration(i+1) * n.step).Format(layout)
		if !isMissing(value) {
			value += n.scale
		}
		cells = append(append(cells[:0], n.channel...), start, end, value)
		if err := n.table.add(int32(n.line), cells); err != nil {
			return err
		}
	}
	n.values = nil
	return nil
}
