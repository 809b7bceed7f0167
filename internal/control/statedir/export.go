package statedir

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// WriteJSONLines writes each Record as a line of JSON, oldest first.
func (r *Reader) WriteJSONLines(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return r.Export(func(record protocol.Record) error { return encoder.Encode(record) })
}

// WriteCSV writes a row for each Record, oldest first. A column has the name of
// its JSON key; a series, an item or a measure has its own after a prefix.
func (r *Reader) WriteCSV(w io.Writer) error {
	header, columns := []string{}, map[string]int{}
	addColumn := func(name, _ string) {
		_, ok := columns[name]
		if !ok {
			columns[name] = len(header)
			header = append(header, name)
		}
	}
	cells(protocol.Record{}, addColumn)
	if err := r.Export(func(record protocol.Record) error { cells(record, addColumn); return nil }); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	if err := out.Write(header); err != nil {
		return err
	}
	err := r.Export(func(record protocol.Record) error {
		row := make([]string, len(header))
		cells(record, func(name, text string) { row[columns[name]] = text })
		return out.Write(row)
	})
	out.Flush()
	if err != nil {
		return err
	}
	return out.Error()
}

func cells(r protocol.Record, cell func(name, text string)) {
	number := func(name string, value *float64) { cell(name, numberCell(value)) }
	numbers := func(prefix string, values map[string]float64) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			number(prefix+name, new(values[name]))
		}
	}
	cell("decision_id", strconv.FormatUint(r.ID, 10))
	cell("time", r.Time.Format(time.RFC3339))
	cell("model", r.Model)
	c := r.Command
	if c != nil {
		cell("until", c.Until.Format(time.RFC3339))
		number("power_w", &c.PowerW)
		number("raw_power_w", &c.RawPowerW)
		cell("source", c.Source)
		cell("reason", safetext.Cell(c.Reason))
		cell("lacks", safetext.Cell(strings.Join(c.Lacks, "; ")))
		cell("shadow", strconv.FormatBool(c.Shadow))
		number("soc_percent", c.Inputs.SocPercent)
		number("charge_limit_w", c.Inputs.ChargeLimitW)
		number("discharge_limit_w", c.Inputs.DischargeLimitW)
		number("min_soc_percent", c.Inputs.MinSocPercent)
		number("max_soc_percent", c.Inputs.MaxSocPercent)
		number("measured_power_w", c.MeasuredPowerW)
		number("grid_power_w", c.GridPowerW)
		number("end_soc_percent", c.EndSocPercent)
		number("planned_price", c.PlannedPrice)
		number("price", c.Price)
		cell("price_unit", safetext.Cell(c.PriceUnit))
		if c.Mode != "" {
			cell("mode", c.Mode)
			number("grid_target_w", c.GridTargetW)
		}
		s := c.Settlement
		if s != nil {
			numbers("settlement.", map[string]float64{
				"net_load_w": s.NetLoadW, "grid_w": s.GridW, "self_consumption_w": s.SelfConsumptionW, "import_price": s.ImportPrice, "export_price": s.ExportPrice,
				"bills.actual": s.Bills.Actual, "bills.no_battery": s.Bills.NoBattery, "bills.self_consumption": s.Bills.SelfConsumption,
			})
			for _, name := range slices.Sorted(maps.Keys(s.Assets)) {
				numbers("settlement.assets."+name+".", map[string]float64{"power_w": s.Assets[name].PowerW, "saved": s.Assets[name].Saved})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.Assets)) {
			assetCells("assets."+name+".", c.Assets[name], cell)
		}
		numbers("series.", c.Series)
		numbers("awards_w.", c.AwardsW)
	}
	a := r.Answer
	if a != nil {
		var id string
		if json.Unmarshal(a.RequestID, &id) != nil {
			id = string(a.RequestID)
		}
		cell("id", safetext.Cell(id))
		numbers("decision.", a.Decision)
		numbers("measures.", a.Measures)
		cell("binding", safetext.Cell(strings.Join(a.Binding, "; ")))
		cell("notes", safetext.Cell(strings.Join(a.Notes, "; ")))
		context, _ := json.Marshal(a.Context) // it was read from JSON
		cell("context", string(context))
	}
}

// assetCells gives a reading a column only if the asset has had it.
func assetCells(prefix string, a protocol.AssetCommand, cell func(name, text string)) {
	cell(prefix+"power_w", numberCell(&a.PowerW))
	cell(prefix+"until", a.Until.Format(time.RFC3339))
	cell(prefix+"source", a.Source)
	cell(prefix+"reason", safetext.Cell(a.Reason))
	cell(prefix+"measured_power_w", numberCell(a.MeasuredPowerW))
	if a.Inputs.SocPercent != nil {
		cell(prefix+"soc_percent", numberCell(a.Inputs.SocPercent))
	}
	if a.Inputs.TemperatureC != nil {
		cell(prefix+"temperature_c", numberCell(a.Inputs.TemperatureC))
	}
	if a.Inputs.Plugged != nil {
		cell(prefix+"plugged", strconv.FormatBool(*a.Inputs.Plugged))
	}
}

func numberCell(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
