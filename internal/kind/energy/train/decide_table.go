package train

import (
	"encoding/csv"
	"fmt"
	"io"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/train"
)

// dayRow is one row of `edgerule decide`, with its columns' names.
type dayRow struct{ names, cells []string }

func (r *dayRow) text(name, text string) {
	r.names = append(r.names, name)
	r.cells = append(r.cells, train.TextCells(text)...)
}

func (r *dayRow) number(name string, value float64) {
	r.names = append(r.names, name)
	r.cells = append(r.cells, train.NumberCells(rounded(value))...)
}

func (m market) writeDay(w io.Writer, decided backtest.Day) error {
	out := csv.NewWriter(w)
	for t, slot := range decided.Slots {
		row := m.dayRow(slot)
		if t == 0 {
			_ = out.Write(row.names) // out.Error reports it
		}
		_ = out.Write(row.cells)
	}
	out.Flush()
	return out.Error()
}

func (m market) dayRow(slot backtest.DaySlot) (row dayRow) {
	row.text("time", slot.Start.Format(time.RFC3339))
	row.number("charge_kw", max(0, -slot.PowerW/1000))
	row.number("discharge_kw", max(0, slot.PowerW/1000))
	row.number("soc_percent", min(max(slot.SocPercent, 0), 100))
	reserveKW := reserveCells(m.Reserve, slot.AwardsW)
	for i, name := range reserveColumns(m.Reserve) {
		row.number(name, reserveKW[i])
	}
	m.addAssets(&row, slot)
	if slot.Priced {
		row.number("price", slot.Price)
	} else {
		row.text("price", "")
	}
	m.addBid(&row, slot)
	mode, source, reason := "", "outlook", ""
	if slot.Command != nil {
		mode, source, reason = string(slot.Command.Steering.Mode), string(slot.Command.Source), slot.Command.Reason
	}
	if m.Site() != nil {
		row.text("mode", mode)
	}
	row.text("source", source)
	row.text("reason", reason)
	return row
}

func (m market) addAssets(row *dayRow, slot backtest.DaySlot) {
	if m.Site() == nil || !m.Site().IsWhole() {
		return
	}
	curtailedW := 0.0
	for i, a := range m.Site().Assets {
		if a.Info().Curtails {
			curtailedW += slot.Assets[i].PowerW
		} else {
			row.number(a.Info().Name+"_kw", a.Info().Reported(slot.Assets[i].PowerW)/1000)
		}
	}
	row.number("curtailed_kw", curtailedW/1000)
}

func (m market) addBid(row *dayRow, slot backtest.DaySlot) {
	if !m.RealTime() {
		return
	}
	for band := range m.Bid.BandCount() {
		price, power := fmt.Sprintf("bid_%d_price", band+1), fmt.Sprintf("bid_%d_kw", band+1)
		if band < len(slot.Bid) {
			row.number(price, slot.Bid[band].Price)
			row.number(power, slot.Bid[band].PowerW/1000)
		} else {
			row.text(price, "")
			row.text(power, "")
		}
	}
}
