package table

import (
	"fmt"
	"slices"
	"strings"
)

var currencyCodes = []string{"EUR", "USD", "GBP", "DKK", "SEK", "NOK", "CHF", "PLN", "CZK", "HUF", "RON", "BGN", "HRK", "RSD",
	"AUD", "NZD", "CAD", "JPY", "INR", "TRY", "UAH", "BRL", "ZAR"}

// cutCurrency splits an amount such as "56.56 EUR", which ENTSO-E's older downloads hold.
func cutCurrency(cell string) (amount, code string) {
	at := len(cell) - len("EUR")
	if at < 1 || isDigit(cell[len(cell)-1]) || !slices.Contains(currencyCodes, cell[at:]) {
		return cell, ""
	}
	return strings.TrimSpace(cell[:at]), cell[at:]
}

// currencyColumn returns the column that names each row's currency, or none.
func (s *sheet) currencyColumn() int {
	found := s.byName["currency"]
	if len(found) == 1 && s.kinds[found[0]] != holdsNumber {
		return found[0]
	}
	return none
}

// currencyAt returns the currency named in a value's cell or row. It returns "" if the value is
// missing.
func (s *sheet) currencyAt(column, currencyColumn, row int) string {
	cell := s.cell(column, row)
	_, code := cutCurrency(cell)
	if code == "" && currencyColumn != none && !isMissing(cell) && !isMissing(s.cell(currencyColumn, row)) {
		return strings.ToUpper(s.cell(currencyColumn, row))
	}
	return code
}

// firstCurrency returns the first currency named for a column's values in rows.
func (s *sheet) firstCurrency(column int, rows []int32) string {
	currencyColumn := s.currencyColumn()
	for _, row := range rows {
		code := s.currencyAt(column, currencyColumn, int(row))
		if code != "" {
			return code
		}
	}
	return ""
}

// checkOneCurrency returns an error if the currency changes within the data, as Poland's did in 2019.
func checkOneCurrency(parts []part) error {
	first := ""
	for _, p := range parts {
		currencyColumn := p.sheet.currencyColumn()
		for _, row := range p.rows {
			code := p.sheet.currencyAt(p.column, currencyColumn, int(row))
			if first == "" {
				first = code
			}
			if code == "" || code == first {
				continue
			}
			remedy := "keep the rows of one currency"
			if currencyColumn != none {
				remedy = "choose with data.where, as in --where " + ShellWord(p.sheet.headers[currencyColumn]+"="+clip(code))
			}
			return fmt.Errorf("%s: values in %q follow values in %q; %s", p.sheet.place(int(row)), clip(code), clip(first), remedy)
		}
	}
	return nil
}
