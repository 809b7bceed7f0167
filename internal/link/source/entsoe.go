package source

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

var entsoe = service{
	title: "ENTSO-E", url: "https://web-api.tp.entsoe.eu", keys: []string{"zone", "token_file"}, needsToken: true,
	limit: rateLimit{100, time.Minute}, open: openEntsoe,
}

// entsoeSeries is one of the platform's day-ahead series.
type entsoeSeries struct {
	about, unit string
	// zoneKeys take the zone's code, and are added to query.
	query    string
	zoneKeys []string
	// parts are the production types that add up to it.
	parts       []string
	publishedAt time.Duration
}

var entsoeSeriesByName = map[string]entsoeSeries{
	"price": {
		about: "prices", query: "documentType=A44&contract_MarketAgreement.type=A01", zoneKeys: []string{"in_Domain", "out_Domain"},
		parts: []string{""},
	},
	"load_forecast": {
		about: "load forecast", unit: "MW", query: "documentType=A65&processType=A01", zoneKeys: []string{"outBiddingZone_Domain"},
		parts: []string{""}, publishedAt: 11 * time.Hour,
	},
	"solar_forecast": {
		about: "solar forecast", unit: "MW", query: "documentType=A69&processType=A01&psrType=B16", zoneKeys: []string{"in_Domain"},
		parts: []string{"B16"}, publishedAt: 18 * time.Hour,
	},
	"wind_forecast": {
		about: "wind forecast", unit: "MW", query: "documentType=A69&processType=A01", zoneKeys: []string{"in_Domain"},
		parts: []string{"B18", "B19"}, publishedAt: 18 * time.Hour,
	},
}

const (
	// entsoePage is the most documents that one reply holds. Each is a period, and a series may join several.
	entsoePage = 100
	// entsoePriceDays of two auctions fit on one page, since the platform has at times refused to turn pages.
	entsoePriceDays = 45
	// entsoeTime has no seconds.
	entsoeTime = "2006-01-02T15:04Z07:00"
)

// quarterHoursSince is when the coupled auction went from hours to quarters.
var quarterHoursSince = time.Date(2025, 10, 1, 0, 0, 0, 0, auction.zone)

func openEntsoe(settings Settings) (*feed, error) {
	zone, err := findZone(settings.Zone)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(settings.Series, "price")
	if err := spec.OneOf("series", &name, slices.Sorted(maps.Keys(entsoeSeriesByName))...); err != nil {
		return nil, err
	}
	wanted := entsoeSeriesByName[name]
	f := &feed{
		about:   "day-ahead " + wanted.about + " of " + zone.name,
		terms:   "Source: ENTSO-E Transparency Platform. Its prices may not be republished",
		columns: []Column{{Name: name, Unit: wanted.unit}},
		zone:    zone.timeZone(), schedule: auction, days: 360,
		history: func(ctx context.Context, c *client, t *Table) error { return wanted.read(ctx, c, zone, t) },
	}
	if name == "price" {
		f.days = entsoePriceDays
	}
	if wanted.publishedAt > 0 {
		f.schedule = schedule{zone: f.zone, publishedAt: wanted.publishedAt, patience: 4 * time.Hour}
	}
	return f, nil
}

type entsoeDocument struct {
	XMLName xml.Name
	Reason  string `xml:"Reason>text"`
	Series  []struct {
		Currency string         `xml:"currency_Unit.name"`
		Measure  string         `xml:"price_Measure_Unit.name"`
		Contract string         `xml:"contract_MarketAgreement.type"`
		Auction  int            `xml:"classificationSequence_AttributeInstanceComponent.position"`
		Curve    string         `xml:"curveType"`
		Part     string         `xml:"MktPSRType>psrType"`
		Periods  []entsoePeriod `xml:"Period"`
	} `xml:"TimeSeries"`
}

type entsoePeriod struct {
	Start      string        `xml:"timeInterval>start"`
	End        string        `xml:"timeInterval>end"`
	Resolution string        `xml:"resolution"`
	Points     []entsoePoint `xml:"Point"`
}

type entsoePoint struct {
	Position int32 `xml:"position"`
	// These are text, since an empty element would be read as the number 0.
	Price    string `xml:"price.amount"`
	Quantity string `xml:"quantity"`
}

// read collects each part in two columns, since a day may come at two resolutions of which one is not the coupled auction's.
func (s entsoeSeries) read(ctx context.Context, c *client, zone biddingZone, t *Table) error {
	query, _ := url.ParseQuery(s.query) // it is a constant
	for _, key := range s.zoneKeys {
		query.Set(key, zone.code)
	}
	query.Set("securityToken", c.token)
	query.Set("periodStart", t.From.UTC().Format("200601021504"))
	query.Set("periodEnd", t.To.UTC().Format("200601021504"))
	parts := NewTable(t.From, t.To, slices.Repeat(t.Columns, 2*len(s.parts))...)
	var previous []string
	for page := range maxPages {
		if s.unit == "" { // only prices come in pages
			query.Set("offset", strconv.Itoa(page*entsoePage))
		}
		document, err := getEntsoeDocument(ctx, c, query)
		if err != nil {
			return err
		}
		periods := document.periods()
		if slices.Equal(periods, previous) { // the offset has no effect
			return s.addUp(parts, t)
		}
		previous = periods
		if err := s.collect(document, parts); err != nil {
			return err
		}
		if len(periods) < entsoePage || s.unit != "" {
			return s.addUp(parts, t)
		}
	}
	return fmt.Errorf("the reply has more than %d pages", maxPages)
}

// periods names each of the document's periods.
func (d entsoeDocument) periods() (names []string) {
	for _, s := range d.Series {
		for _, period := range s.Periods {
			names = append(names, fmt.Sprintln(s.Contract, s.Auction, period.Start, period.Resolution))
		}
	}
	return names
}

// getEntsoeDocument returns an empty document for days that are not published.
func getEntsoeDocument(ctx context.Context, c *client, query url.Values) (document entsoeDocument, err error) {
	body, err := c.do(ctx, request{url: c.address("/api", query)})
	var refusal *statusError
	if errors.As(err, &refusal) {
		body = refusal.body
	}
	parseErr := decodeXML(body, &document)
	switch {
	case strings.Contains(strings.ToLower(document.Reason), "no matching data"):
		return entsoeDocument{}, nil
	case refusal != nil && document.Reason != "":
		refusal.body = []byte(document.Reason)
		return document, err
	case err != nil:
		return document, err
	case parseErr != nil:
		return document, fmt.Errorf("the reply is not ENTSO-E's XML: %w", parseErr)
	case len(document.Series) == 0 && (document.Reason != "" || !strings.HasSuffix(document.XMLName.Local, "MarketDocument")):
		return document, fmt.Errorf("the service answers: %s", cmp.Or(document.Reason, excerpt(body)))
	}
	return document, nil
}

func (s entsoeSeries) collect(document entsoeDocument, parts *Table) error {
	for _, one := range document.Series {
		part := slices.Index(s.parts, one.Part)
		if part < 0 || one.Auction > 1 || cmp.Or(one.Contract, "A01") != "A01" {
			continue
		}
		if s.unit == "" {
			if !strings.EqualFold(cmp.Or(one.Measure, "MWH"), "MWH") {
				return fmt.Errorf("the prices are for each %s, not MWh", one.Measure)
			}
			unit := cmp.Or(one.Currency, "EUR") + "/MWh"
			if err := cmp.Or(parts.setUnit(0, unit), parts.setUnit(1, unit)); err != nil {
				return err
			}
		}
		for _, period := range one.Periods {
			if err := period.addTo(parts, 2*part, one.Curve == "A03"); err != nil {
				return err
			}
		}
	}
	return nil
}

// addTo adds the period to a column, or to the next one if it has the resolution that the auction had then.
func (p entsoePeriod) addTo(t *Table, column int, omitsRepeats bool) error {
	start, startErr := time.Parse(entsoeTime, strings.TrimSpace(p.Start))
	end, endErr := time.Parse(entsoeTime, strings.TrimSpace(p.End))
	step, stepErr := time.ParseDuration(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(p.Resolution), "PT")))
	if cmp.Or(startErr, endErr, stepErr) != nil || step < time.Minute {
		return fmt.Errorf("the reply has a period from %q to %q in steps of %q, which cannot be read", p.Start, p.End, p.Resolution)
	}
	if (step == time.Hour) == start.Before(quarterHoursSince) {
		column++
	}
	slots := int64(end.Sub(start) / step)
	slices.SortFunc(p.Points, func(a, b entsoePoint) int { return cmp.Compare(a.Position, b.Position) })
	for i, point := range p.Points {
		value, err := strconv.ParseFloat(strings.TrimSpace(point.Price+point.Quantity), 64)
		last := int64(point.Position)
		if err != nil || last < 1 || last > slots {
			return fmt.Errorf("the period from %s has a point at position %d without a value, or outside its %d slots", p.Start, last, slots)
		}
		if omitsRepeats {
			last = slots
			if i+1 < len(p.Points) {
				last = min(slots, int64(p.Points[i+1].Position)-1)
			}
		}
		t.addSlots(column, start.Add(time.Duration(point.Position-1)*step), start.Add(time.Duration(last)*step), step, value)
	}
	return nil
}

// addUp adds the sum of the parts to t. A part that the zone does not have at all counts as 0.
func (entsoeSeries) addUp(parts, t *Table) error {
	if err := parts.Finish(); err != nil {
		return err
	}
	var present []*series.Series
	for pair := range slices.Chunk(parts.Columns, 2) {
		part := series.New(pair[0].Points)
		part.Put(pair[1].Points...)
		if len(part.Points()) > 0 {
			present = append(present, part)
		}
	}
	if len(present) == 0 {
		return nil
	}
	t.Columns[0].Unit = parts.Columns[0].Unit
	for _, p := range present[0].Points() {
		for _, other := range present[1:] {
			p.Value = Rounded(p.Value + meanOver(other, p))
		}
		t.Add(0, time.Unix(p.Start, 0), time.Unix(p.End, 0), p.Value)
	}
	return nil
}

// meanOver returns the mean of a series' values within a slot, or NaN if it has none.
func meanOver(s *series.Series, slot series.Point) float64 {
	points := s.Between(slot.Start, slot.End)
	sum := 0.0
	for _, p := range points {
		sum += p.Value
	}
	return sum / float64(len(points))
}
