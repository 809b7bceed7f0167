package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
)

var amber = service{
	title: "Amber Electric", url: "https://api.amber.com.au", keys: []string{"site", "token_file"}, needsToken: true,
	limit: rateLimit{40, 5 * time.Minute}, open: openAmber,
}

// marketTime is the clock of Australia's National Electricity Market, which has no summer time.
var marketTime = spec.KnownZone("Australia/Brisbane")

// amberSite is one of an account's sites. Its id is empty until the account's only one has been looked up.
type amberSite struct{ id string }

func openAmber(settings Settings) (*feed, error) {
	site := &amberSite{strings.TrimSpace(settings.Site)}
	return &feed{
		about:    "the account's prices with GST",
		terms:    "Source: Amber Electric, for the customer's own use. Past prices are the final ones, not the forecasts that a controller plans on",
		columns:  []Column{{Name: "import_price", Unit: "c/kWh"}, {Name: "export_price", Unit: "c/kWh"}},
		currency: "AUD", zone: marketTime, days: 7,
		schedule: schedule{every: 5 * time.Minute, patience: 30 * time.Minute},
		history:  site.readDays, latest: site.readCurrent,
	}, nil
}

func (s *amberSite) readDays(ctx context.Context, c *client, t *Table) error {
	first, last := t.dates(marketTime)
	return s.read(ctx, c, "/prices", url.Values{"startDate": {first}, "endDate": {last}, "resolution": {"30"}}, t)
}

func (s *amberSite) readCurrent(ctx context.Context, c *client, t *Table) error {
	return s.read(ctx, c, "/prices/current", url.Values{"previous": {"48"}, "next": {"96"}, "resolution": {"30"}}, t)
}

func (s *amberSite) read(ctx context.Context, c *client, path string, query url.Values, t *Table) error {
	if s.id == "" {
		sites, err := c.getJSON(ctx, request{url: c.address("/v1/sites", nil), header: c.bearer()})
		if err != nil {
			return err
		}
		site, err := chooseSite(sites, "", func(site gjson.Result) bool { return cmp.Or(site.Get("status").Str, "active") == "active" })
		if err != nil {
			return err
		}
		s.id = site.Get("id").Str
	}
	reply, err := c.getJSON(ctx, request{url: c.address("/v1/sites/"+url.PathEscape(s.id)+path, query), header: c.bearer()})
	if err != nil {
		return err
	}
	return each(reply, t.addAmberInterval)
}

func (t *Table) addAmberInterval(interval gjson.Result) error {
	// An interval's startTime is one second late.
	end, endErr := readTime(interval.Get("endTime"), nil)
	minutes, minutesErr := readNumber(interval.Get("duration"))
	price, priceErr := readNumber(interval.Get("perKwh"))
	if err := cmp.Or(endErr, minutesErr, priceErr); err != nil {
		return err
	}
	if !(minutes >= 1 && minutes <= 60) {
		return fmt.Errorf("the reply has an interval of %v minutes", minutes)
	}
	start := end.Add(-time.Duration(minutes) * time.Minute)
	switch interval.Get("channelType").Str {
	case "general":
		t.Add(0, start, end, price)
	case "feedIn": // it is a cost, and so negative while an export earns
		t.Add(1, start, end, Rounded(-price))
	}
	return nil
}
