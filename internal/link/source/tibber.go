package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/support/phrase"
)

var tibber = service{
	title: "Tibber", url: "https://api.tibber.com", keys: []string{"site", "token_file"}, needsToken: true,
	limit: rateLimit{80, 5 * time.Minute}, open: openTibber,
}

const tibberPrice = "{ startsAt total energy currency }"

// tibberHome is the id of one of an account's homes, or empty for its only one.
type tibberHome string

func openTibber(settings Settings) (*feed, error) {
	home := tibberHome(strings.TrimSpace(settings.Site))
	const step = 15 * time.Minute
	return &feed{
		about: "the account's prices", terms: "Source: Tibber, for the customer's own use",
		columns: []Column{{Name: "import_price", step: step}, {Name: "price", step: step}},
		zone:    auction.zone, schedule: auction,
		days:    6, // a reply holds 672 quarters, which is less than a week with a long day
		history: home.readRange, latest: home.readTodayAndTomorrow,
	}, nil
}

func (h tibberHome) readTodayAndTomorrow(ctx context.Context, c *client, t *Table) error {
	subscription, err := h.query(ctx, c, "priceInfo(resolution: QUARTER_HOURLY) { today "+tibberPrice+" tomorrow "+tibberPrice+" }")
	if err != nil {
		return err
	}
	if err := each(subscription.Get("priceInfo.today"), t.addTibberPrice); err != nil {
		return err
	}
	tomorrow := subscription.Get("priceInfo.tomorrow")
	if tomorrow.Type == gjson.Null {
		return nil // not published yet
	}
	return each(tomorrow, t.addTibberPrice)
}

func (h tibberHome) readRange(ctx context.Context, c *client, t *Table) error {
	// A cursor is a slot's start. The slot before the span is named, in case a cursor's own is left out.
	before := t.From.Add(-15 * time.Minute).In(auction.zone).Format(time.RFC3339)
	cursor := base64.StdEncoding.EncodeToString([]byte(before))
	subscription, err := h.query(ctx, c, fmt.Sprintf("priceInfoRange(resolution: QUARTER_HOURLY, first: 672, after: %q) { nodes %s }", cursor, tibberPrice))
	if err != nil {
		return err
	}
	if err := each(subscription.Get("priceInfoRange.nodes"), t.addTibberPrice); err != nil {
		return err
	}
	if t.To.After(midnight(time.Now(), auction.zone, 0)) { // the range ends before today
		return h.readTodayAndTomorrow(ctx, c, t)
	}
	return nil
}

// query returns some fields of the home's subscription.
func (h tibberHome) query(ctx context.Context, c *client, fields string) (gjson.Result, error) {
	body, _ := json.Marshal(map[string]string{"query": "{ viewer { homes { id currentSubscription { " + fields + " } } } }"}) // it is text
	reply, err := c.getJSON(ctx, request{url: c.address("/v1-beta/gql", nil), header: c.bearer(), body: body})
	if err != nil {
		return reply, err
	}
	failure := reply.Get("errors.0")
	if failure.Get("extensions.code").Str == "UNAUTHENTICATED" {
		return reply, lasting{errors.New("the service refuses the token")}
	}
	if failure.Exists() {
		return reply, fmt.Errorf("the service answers: %s", failure.Get("message").Str)
	}
	home, err := chooseSite(reply.Get("data.viewer.homes"), string(h), func(home gjson.Result) bool {
		return home.Get("currentSubscription").IsObject()
	})
	return home.Get("currentSubscription"), err
}

// chooseSite returns the entry of an account's list that has the id, or without one the only active entry.
func chooseSite(list gjson.Result, id string, isActive func(gjson.Result) bool) (site gjson.Result, err error) {
	var ids []string
	matches := 0
	err = each(list, func(entry gjson.Result) error {
		if isActive(entry) {
			ids = append(ids, entry.Get("id").Str)
		}
		if id == "" && isActive(entry) || id != "" && strings.EqualFold(entry.Get("id").Str, id) {
			site = entry
			matches++
		}
		return nil
	})
	switch {
	case err != nil || matches == 1:
		return site, err
	case len(ids) == 0:
		return site, lasting{errors.New("the account has no site with a contract")}
	}
	return site, lasting{fmt.Errorf("name the account's site, which is one of %s", phrase.FirstFew(ids))}
}

func (t *Table) addTibberPrice(price gjson.Result) error {
	start, startErr := readTime(price.Get("startsAt"), nil)
	total, totalErr := readNumber(price.Get("total"))
	energy, energyErr := readNumber(price.Get("energy"))
	if price.Get("currency").Str == "" {
		return fmt.Errorf("the reply has a price without a currency: %s", price.Raw)
	}
	unit := price.Get("currency").Str + "/kWh"
	if err := cmp.Or(startErr, totalErr, energyErr, t.setUnit(0, unit), t.setUnit(1, unit)); err != nil {
		return err
	}
	t.Add(0, start, time.Time{}, total)
	t.Add(1, start, time.Time{}, energy)
	return nil
}
