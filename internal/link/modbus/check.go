package modbus

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/runtime/message"
)

// Describe writes rows of a table of two columns about each device. It connects to none.
func (all Devices) Describe(table io.Writer, stateDir string) {
	l, _ := readLedger(stateDir) // the controller reports a damaged one
	for _, d := range all {
		fmt.Fprintf(table, "%s\t%s\n", d.connectionName(), d.summary())
		fmt.Fprintf(table, "\t%s\n", d.describeControl())
		count := l.flashWrites(d.name)
		if count.Total > 0 {
			fmt.Fprintf(table, "\t%d writes to flash so far, %d of them today\n", count.Total, count.Today)
		}
	}
}

func (d *Device) describeControl() string {
	served := cmp.Or(d.config.Asset, "the battery")
	switch {
	case d.modes == nil:
		return "it is only read"
	case d.lacksOptIn():
		return "it has no time-out, so commanding " + served + " needs force_without_timeout = true"
	case d.profile.DeviceTimeoutSeconds == 0:
		return "it serves " + served + ", and keeps a forced power until it is released"
	}
	return fmt.Sprintf("it serves %s, and ends a forced power by itself after %d s", served, d.profile.DeviceTimeoutSeconds)
}

// Check reads each device once, and writes nothing to it. It shows every register and input beside its meaning,
// and delivers the inputs. It fails if a device does not answer, or an input has no value.
func (all Devices) Check(w io.Writer, deliver func(message.Message)) error {
	opened := lines{}
	var failures []error
	for _, d := range all {
		device := newWorker(d, opened, nil, slog.New(slog.DiscardHandler))
		err := device.withSession(func(s *session) error { return d.check(s, w, deliver) })
		device.line.close()
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", d.connectionName(), err))
		}
	}
	return errors.Join(failures...)
}

func (d *Device) check(s *session, w io.Writer, deliver func(message.Message)) error {
	inputs, err := s.readInputs(d.inputs)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\taddress\traw\tvalue\tmeaning\n", d.connectionName())
	for _, name := range slices.Sorted(maps.Keys(d.profile.Registers)) {
		read, err := s.register(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, read.row(d.profile.Registers[name][0].Meaning))
	}
	fmt.Fprintln(table, "\ninput\tread as\tmeaning")
	lack := ""
	for _, in := range d.inputs {
		value := in.value(inputs)
		fmt.Fprintf(table, "%s\t%s\t%s\n", safetext.Line(in.name), in.show(value), in.meaning(value))
		deliver(in.message(value))
		lack = cmp.Or(lack, in.lack(inputs))
	}
	if err := table.Flush(); err != nil || lack == "" {
		return err
	}
	return errors.New(lack)
}

// row returns the cells for a register's address, raw number, value and meaning.
func (r reading) row(meaning string) string {
	cells := []string{"-", "-", "-", meaning}
	if r.Register != nil {
		cells[0] = fmt.Sprint(r.at.Address)
		cells[3] = cmp.Or(r.Meaning, meaning)
	}
	switch {
	case r.lack != "":
		cells[3] += " (" + r.lack + ")"
	case r.WriteOnly:
		cells[3] += " (it cannot be read)"
	default:
		cells[1] = shortNumber(r.decode(r.raw))
		cells[2] = shortNumber(r.value)
	}
	cells[3] = safetext.Line(strings.TrimSpace(cells[3]))
	return strings.Join(cells, "\t")
}

func shortNumber(value float64) string { return mapping.FormatNumber(math.Round(value*1000) / 1000) }

func (in input) show(value float64) string {
	if math.IsNaN(value) {
		return "no value"
	}
	return strings.TrimSpace(shortNumber(value) + " " + in.unit)
}

// inputMeanings holds what a negative value, 0 and a positive value of an input mean.
var inputMeanings = map[string][3]string{
	"soc":        {"", "the battery is empty", "the battery is this full"},
	batteryInput: {"the battery is charging", "the battery is idle", "the battery is discharging"},
	gridInput:    {"the site is exporting", "nothing flows to or from the grid", "the site is importing"},
	solarInput:   {"", "the panels give nothing", "the panels give this much"},
	loadInput:    {"the site makes more than it uses, apart from the battery", "the site uses nothing", "the site uses this much, apart from the battery"},
	"power":      {"the asset gives power", "the asset is off", "the asset is on"},
	"plugged":    {"", "no car is plugged in", "a car is plugged in"},
}

func (in input) meaning(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return inputMeanings[in.name][1+cmp.Compare(value, 0)]
}
