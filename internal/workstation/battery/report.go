package battery

import (
	"io"

	"github.com/edgerule/edgerule/internal/report"
)

func (e *evaluation) WriteReport(w io.Writer) error {
	return report.Page{Title: "Battery backtest", Sections: []report.Section{report.Training(e.model.Parts().Provenance, e.Zone())}}.Write(w)
}
