package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
)

var octopus = service{
	title: "Octopus Energy", url: "https://api.octopus.energy", keys: []string{"tariff"},
	limit: rateLimit{60, 5 * time.Minute}, open: openOctopus,
}

// octopusTariff matches a tariff with one register, and has its product as a group.
var octopusTariff = regexp.MustCompile(`^E-1R-([A-Z0-9_-]+)-[A-P]$`)

func openOctopus(settings Settings) (*feed, error) {
	tariff := strings.ToUpper(strings.TrimSpace(settings.Tariff))
	match := octopusTariff.FindStringSubmatch(tariff)
	if match == nil {
		return nil, spec.Invalid("tariff", "must be a tariff's code with its region's letter, such as E-1R-AGILE-24-10-01-C")
	}
	path := "/v1/products/" + match[1] + "/electricity-tariffs/" + tariff + "/standard-unit-rates/"
	london := spec.KnownZone("Europe/London")
	return &feed{
		about: "rates of " + tariff + " with VAT", terms: "Source: Octopus Energy",
		columns: []Column{{Name: "price", Unit: "p/kWh"}},
		zone:    london, days: 366,
		schedule: schedule{zone: london, publishedAt: 16 * time.Hour, endsEarly: time.Hour, patience: 4 * time.Hour},
		history:  func(ctx context.Context, c *client, t *Table) error { return readOctopus(ctx, c, path, t) },
	}, nil
}

func readOctopus(ctx context.Context, c *client, path string, t *Table) error {
	page := c.address(path, url.Values{
		"period_from": {t.From.UTC().Format(time.RFC3339)}, "period_to": {t.To.UTC().Format(time.RFC3339)}, "page_size": {"1500"},
	})
	for range maxPages {
		reply, err := c.getJSON(ctx, request{url: page})
		if hasStatus(err, http.StatusNotFound) {
			return lasting{errors.New("the service has no such tariff")}
		}
		if err != nil {
			return err
		}
		if err := each(reply.Get("results"), t.addOctopusRate); err != nil {
			return err
		}
		if reply.Get("next").Str == "" {
			return nil
		}
		next, err := url.Parse(reply.Get("next").Str)
		if err != nil {
			return errors.New("the link to the next page is not valid")
		}
		// Only the link's query is used, so that no reply can send a request elsewhere.
		page = c.address(path, next.Query())
	}
	return fmt.Errorf("the reply has more than %d pages", maxPages)
}

// addOctopusRate adds a rate as half-hours, since one of a fixed tariff lasts for months or has no end.
func (t *Table) addOctopusRate(rate gjson.Result) error {
	if rate.Get("payment_method").Str == "NON_DIRECT_DEBIT" {
		return nil
	}
	start, startErr := readTime(rate.Get("valid_from"), nil)
	value, valueErr := readNumber(rate.Get("value_inc_vat"))
	end := t.To
	var endErr error
	if rate.Get("valid_to").Type != gjson.Null {
		end, endErr = readTime(rate.Get("valid_to"), nil)
	}
	if err := cmp.Or(startErr, endErr, valueErr); err != nil {
		return err
	}
	t.addSlots(0, start, end, 30*time.Minute, value)
	return nil
}
