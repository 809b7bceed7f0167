package source

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/runtime/message"
)

// rig runs a connector on a fake clock, which starts on 2000-01-01 at 01:00 in Central Europe.
type rig struct {
	*Connector
	url string

	mutex    sync.Mutex
	handler  http.HandlerFunc
	requests []time.Time
	held     series.Series
	isUnread bool
	log      strings.Builder
}

func onFakeClock(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{handler: handler}
		r.url = serveInMemory(t, func(w http.ResponseWriter, request *http.Request) {
			r.mutex.Lock()
			r.requests = append(r.requests, time.Now())
			handler := r.handler
			r.mutex.Unlock()
			handler(w, request)
		})
		test(t, r)
	})
}

// start runs the sources for series in a unit, as after a restart if the rig holds values.
func (r *rig) start(t *testing.T, unit string, sections map[string]Settings) {
	wanted := map[string]Wanted{}
	for name, settings := range sections {
		settings.URL = r.url + settings.URL
		sections[name] = settings
		wanted[name] = Wanted{Unit: unit, Lookback: 7 * day, Zone: auction.zone}
	}
	var err error
	r.Connector, err = NewConnector(sections, wanted, r, slog.New(slog.NewTextHandler(&r.log, nil)))
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	go func() { _ = r.Run(ctx, nil) }()
	synctest.Wait()
}

func (r *rig) Held(_ context.Context, _ string, from time.Time) ([]series.Point, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.held.Between(from.Unix(), math.MaxInt64)), !r.isUnread
}

// Receive sets aside each 0, as a controller does with a day of them.
func (r *rig) Receive(_ context.Context, m message.Message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var values []message.Value
	_ = json.Unmarshal(m.Payload, &values)
	for _, v := range values {
		if *v.Value != 0 {
			r.held.Put(series.Point{Start: v.Start.Unix(), End: v.End.Unix(), Value: *v.Value})
		}
	}
}

func (r *rig) switchTo(handler http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.handler = handler
}

func local(text string) time.Time {
	at, _ := series.ParseDate(text, auction.zone)
	return at
}

// runUntil returns the alarm at a local time, and how many requests were made on the way.
func (r *rig) runUntil(text string) (alarm string, requests int) {
	before := len(r.requests)
	time.Sleep(time.Until(local(text)))
	synctest.Wait()
	return r.Connections()[0].Alarm, len(r.requests) - before
}

func (r *rig) want(t *testing.T, until, alarm string, fewest, most int) {
	t.Helper()
	got, requests := r.runUntil(until)
	if !strings.Contains(got, alarm) || (got == "") != (alarm == "") || requests < fewest || requests > most {
		t.Errorf("up to %s: %d requests and the alarm %q; want %d to %d and %q", until, requests, got, fewest, most, alarm)
	}
}

func (r *rig) wantHeld(t *testing.T, from, to string, value float64) {
	t.Helper()
	end := local(from).Unix()
	for _, p := range r.held.Points() {
		if p.Start != end || p.Value != value {
			t.Fatalf("at %v the controller has %v, want %v", time.Unix(end, 0), p, value)
		}
		end = p.End
	}
	if end != local(to).Unix() {
		t.Errorf("the controller's values end at %v, not %s", time.Unix(end, 0).In(auction.zone), to)
	}
}

// charts is an Energy-Charts that publishes at a local time.
func charts(publishedAt time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		published := schedule{zone: auction.zone, publishedAt: publishedAt}.due(time.Now())
		to := local(r.FormValue("end")).AddDate(0, 0, 1)
		if published.Before(to) {
			to = published
		}
		fmt.Fprint(w, chartsReply(local(r.FormValue("start")), to))
	}
}

func germanPrices() map[string]Settings {
	return map[string]Settings{"price": {Service: "energy-charts", Zone: "DE-LU"}}
}

func TestPricesAreFetchedWhenTheyAreDue(t *testing.T) {
	onFakeClock(t, charts(12*time.Hour+50*time.Minute), func(t *testing.T, r *rig) {
		r.start(t, "ct/kWh", germanPrices())
		r.wantHeld(t, "1999-12-23", "2000-01-02", 10)
		r.want(t, "2000-01-01T12:59", "", 0, 0)
		r.want(t, "2000-01-01T13:06", "", 1, 1)
		r.wantHeld(t, "1999-12-23", "2000-01-03", 10)
		r.want(t, "2000-01-01T14:59", "", 0, 0)
		r.want(t, "2000-01-01T15:06", "", 1, 1)
		r.want(t, "2000-01-02T12:59", "", 0, 0)

		r.switchTo(charts(17 * time.Hour))
		r.want(t, "2000-01-02T14:59", "", 7, 11)
		r.want(t, "2000-01-02T15:01", "overdue, with values up to 2000-01-03 00:00 CET: the service has not published more", 0, 1)
		r.want(t, "2000-01-02T17:20", "", 6, 10)
	})
}

func TestAnOutageIsAnAlarmOnlyOnceDataIsDueAndItsGapIsFilled(t *testing.T) {
	onFakeClock(t, answer(503, "down"), func(t *testing.T, r *rig) {
		r.held.Put(series.Point{Start: local("1999-12-01").Unix(), End: local("2000-01-02").Unix(), Value: 100})
		r.start(t, "EUR/MWh", germanPrices())
		r.want(t, "2000-01-01T14:59", "", 40, 60)
		if state := r.Connections()[0]; state.Online || !strings.Contains(state.Detail, "503") {
			t.Errorf("the state is %+v", state)
		}
		r.want(t, "2000-01-01T15:01", "503 Service Unavailable", 0, 1)
		r.want(t, "2000-01-03T09:00", "no value for the present", 130, 170)
		r.switchTo(charts(13 * time.Hour))
		r.want(t, "2000-01-03T09:20", "", 2, 2)
		r.wantHeld(t, "1999-12-01", "2000-01-04", 100)
		if strings.Count(r.log.String(), "a source fails") != 1 {
			t.Errorf("the log has\n%s", r.log.String())
		}
	})
}

// chartsAt is charts with another price.
func chartsAt(publishedAt time.Duration, price string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		charts(publishedAt)(reply, r)
		times, prices, _ := strings.Cut(reply.Body.String(), `"price"`)
		fmt.Fprint(w, times+`"price"`+strings.ReplaceAll(prices, "100", price))
	}
}

func TestValuesThatTheControllerSetsAsideAreAskedForAgain(t *testing.T) {
	onFakeClock(t, charts(13*time.Hour), func(t *testing.T, r *rig) {
		r.start(t, "EUR/MWh", germanPrices())
		r.switchTo(chartsAt(13*time.Hour, "0"))
		r.want(t, "2000-01-01T15:01", "overdue, with values up to 2000-01-02 00:00 CET: the controller has set aside", 7, 12)
		r.switchTo(charts(13 * time.Hour))
		r.want(t, "2000-01-01T15:25", "", 1, 1)
		r.wantHeld(t, "1999-12-23", "2000-01-03", 100)
	})
}

func TestEarlyValuesAndCorrectedOnesAreReplaced(t *testing.T) {
	onFakeClock(t, chartsAt(0, "7"), func(t *testing.T, r *rig) {
		r.start(t, "EUR/MWh", germanPrices())
		tomorrow := local("2000-01-02T12:00").Unix()
		for _, c := range []struct{ until, price string }{{"2000-01-01T13:06", "8"}, {"2000-01-01T15:06", "9"}} {
			r.switchTo(chartsAt(0, c.price))
			r.want(t, c.until, "", 1, 1)
			wantText(t, fmt.Sprint(r.held.Between(tomorrow, tomorrow+1)[0].Value), c.price)
		}
	})
}

func TestASeriesThatTheModelNoLongerReadsIsLeftAlone(t *testing.T) {
	onFakeClock(t, charts(13*time.Hour), func(t *testing.T, r *rig) {
		r.start(t, "EUR/MWh", germanPrices())
		for _, c := range []struct {
			isUnread bool
			until    string
			requests int
		}{{true, "2000-01-02T01:00", 0}, {false, "2000-01-02T01:02", 1}} {
			r.mutex.Lock()
			r.isUnread = c.isUnread
			r.mutex.Unlock()
			r.want(t, c.until, "", c.requests, c.requests)
		}
		r.wantHeld(t, "1999-12-23", "2000-01-03", 100)
	})
}

func TestAWaitEndsWhenTheClockIsSet(t *testing.T) {
	var a attempt
	a.wait(time.Hour)
	for shift, want := range map[time.Duration]bool{time.Minute: true, 3 * day: false, -3 * day: false} {
		// A time without a monotonic reading is what a comparison sees after a step of the clock.
		if a.isWaiting(a.made.Add(shift)) != want || a.made != a.made.Round(0) {
			t.Errorf("after a step of %v, waiting is not %v", shift, want)
		}
	}
}

func TestARestartAsksOnce(t *testing.T) {
	onFakeClock(t, charts(13*time.Hour), func(t *testing.T, r *rig) {
		r.held.Put(series.Point{Start: local("1999-12-01").Unix(), End: local("2000-01-02").Unix(), Value: 100})
		r.start(t, "EUR/MWh", germanPrices())
		r.want(t, "2000-01-01T02:00", "", 0, 0)
		if len(r.requests) != 1 || !r.Connections()[0].Online {
			t.Errorf("after %d requests the state is %+v", len(r.requests), r.Connections())
		}
	})
}

func TestSourcesOfOneServiceShareItsLimit(t *testing.T) {
	onFakeClock(t, charts(13*time.Hour), func(t *testing.T, r *rig) {
		sections := map[string]Settings{}
		for _, zone := range []string{"AT", "BE", "FR", "NL", "PL"} {
			sections["price_"+zone] = Settings{Service: "energy-charts", Zone: zone}
		}
		r.start(t, "EUR/MWh", sections)
		r.want(t, "2000-01-01T01:06", "", 4, 8) // the rig has one series, so one past may serve them all
		for i := 2; i < len(r.requests); i++ {
			if r.requests[i].Sub(r.requests[i-2]) <= time.Minute {
				t.Fatalf("three requests came within a minute: %v", r.requests)
			}
		}
	})
}

func TestADeviceObeysRetryAfter(t *testing.T) {
	tooMany := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	onFakeClock(t, tooMany, func(t *testing.T, r *rig) {
		r.start(t, "EUR/MWh", germanPrices())
		r.switchTo(charts(13 * time.Hour))
		r.want(t, "2000-01-01T01:59", "no request before 01:01 UTC", 0, 0)
		r.want(t, "2000-01-01T02:20", "", 2, 2)
	})
}

func TestSlowAndLargeRepliesAreGivenUp(t *testing.T) {
	onFakeClock(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, func(t *testing.T, r *rig) {
		r.start(t, "EUR/MWh", germanPrices())
		r.want(t, "2000-01-01T01:00:29", "", 0, 0)
		r.want(t, "2000-01-01T01:00:31", "no whole reply within 30s", 0, 0)
		r.switchTo(answer(200, strings.Repeat(" ", maxLiveBytes+1)))
		r.want(t, "2000-01-01T01:01", "larger than the limit of 2 MiB", 1, 1)
	})
}

func TestAnotherCurrencyIsRefused(t *testing.T) {
	kronor := `{"data":{"viewer":{"homes":[{"currentSubscription":{"priceInfo":{"tomorrow":[],
		"today":[{"startsAt":"2000-01-01T01:00:00+01:00","total":2,"energy":1,"currency":"SEK"}]}}}]}}}`
	for name, want := range map[string]float64{"import_price": 200, "price": 100} {
		onFakeClock(t, answer(200, kronor), func(t *testing.T, r *rig) {
			r.start(t, "öre/kWh", map[string]Settings{name: {Service: "tibber", TokenFile: tokenFile(t, token)}})
			r.wantHeld(t, "2000-01-01T01:00", "2000-01-01T01:15", want)
		})
	}
	onFakeClock(t, answer(200, kronor), func(t *testing.T, r *rig) {
		r.start(t, "EUR/kWh", map[string]Settings{"import_price": {Service: "tibber", TokenFile: tokenFile(t, token)}})
		r.want(t, "2000-01-01T01:01", "Tibber gives SEK/kWh, and the model has import_price in EUR/kWh", 0, 0)
		if len(r.held.Points()) > 0 {
			t.Errorf("the controller got %v", r.held.Points())
		}
	})
}

// weather forecasts 500 W/m² for every hour, and knows afterwards that there was no sun.
func weather(w http.ResponseWriter, r *http.Request) {
	suffix := strings.TrimPrefix(strings.Split(r.FormValue("hourly"), ",")[0], "global_tilted_irradiance")
	var times, irradiance, temperature []int64
	for at := unix(r.FormValue("start_date")); at < unix(r.FormValue("end_date"))+24*3600; at += 3600 {
		times = append(times, at)
		irradiance = append(irradiance, 500)
		temperature = append(temperature, 10)
		if suffix == "" && at <= time.Now().Unix() {
			irradiance[len(irradiance)-1] = 0
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"hourly": map[string]any{
		"time": times, "global_tilted_irradiance" + suffix: irradiance, "temperature_2m" + suffix: temperature,
	}})
}

func TestAForecastIsRevisedButNeverWithHindsight(t *testing.T) {
	onFakeClock(t, weather, func(t *testing.T, r *rig) {
		r.start(t, "W", map[string]Settings{"solar_forecast": {Service: "open-meteo", SolarSettings: roof(Panels{4, new(30.0), "S"})}})
		r.want(t, "2000-01-01T11:30", "", 11, 11)
		r.wantHeld(t, "1999-12-23T01:00", "2000-01-04T01:00", 1720)
		r.switchTo(answer(500, ""))
		r.want(t, "2000-01-01T23:00", "", 30, 50)
		r.want(t, "2000-01-02T01:00", "has not been revised since 2000-01-01", 5, 9)
	})
}

func TestAFeedOfThePresentAloneMissesNoSlot(t *testing.T) {
	present := func(w http.ResponseWriter, _ *http.Request) {
		start := time.Now().Add(-10 * time.Second).Truncate(5 * time.Minute).Unix()
		fmt.Fprintf(w, `[{"start":%d,"end":%d,"value":7}]`, start, start+300)
	}
	onFakeClock(t, present, func(t *testing.T, r *rig) {
		r.start(t, "AUD/MWh", map[string]Settings{"price": {Service: "json", JSONSettings: JSONSettings{Unit: "AUD/MWh", EveryMinutes: 5}}})
		r.want(t, "2000-01-01T03:00:10", "", 24, 24)
		r.wantHeld(t, "2000-01-01T01:00", "2000-01-01T03:00", 7)
		r.switchTo(answer(200, "[]"))
		r.want(t, "2000-01-01T03:06", "no value for the present", 2, 2)
	})
}

func TestMistakesNameTheirKey(t *testing.T) {
	file := tokenFile(t, token)
	south := Panels{4, new(30.0), "south"}
	for want, settings := range map[string]Settings{
		"source.price.service must be one of":                             {Service: "nordpool"},
		"source.price.zone is missing":                                    {Service: "energy-charts"},
		`source.price.zone is "DE", which is not`:                         {Service: "energy-charts", Zone: "DE"},
		"source.price.tariff is not for energy-charts, which takes zone":  {Service: "energy-charts", Zone: "BE", Tariff: "x"},
		"source.price.token_file is missing":                              {Service: "entsoe", Zone: "BE"},
		"source.price.token_file cannot be read":                          {Service: "entsoe", Zone: "BE", TokenFile: "s3cret"},
		"source.price.series must be one of":                              {Service: "tibber", TokenFile: file, Series: "tax"},
		"source.price.series is missing: Amber Electric has import_price": {Service: "amber", TokenFile: file},
		"source.price.url must hold no user":                              {Service: "energy-charts", Zone: "BE", URL: "http://me:s3cret@127.0.0.1"},
		"source.price.url must start with":                                {Service: "energy-charts", Zone: "BE", URL: "s3cret"},
		"source.price.url has a ${name}":                                  {Service: "json", URL: "http://127.0.0.1/?d=${today}&key=s3cret"},
		"source.price.unit is missing":                                    {Service: "json", URL: "http://127.0.0.1/"},
		"source.price.panels.1 needs a direction":                         {Service: "open-meteo", SolarSettings: roof(Panels{4, new(30.0), "0"})},
		"source.price.latitude is missing":                                {Service: "open-meteo", SolarSettings: SolarSettings{Panels: []Panels{south}}},
		"Octopus Energy gives p/kWh, and the model has price in EUR/MWh":  {Service: "octopus", Tariff: "E-1R-AGILE-24-10-01-C"},
		"gives c/kWh of AUD, and the model has price in EUR/MWh":          {Service: "amber", TokenFile: file, Series: "import_price"},
	} {
		_, err := NewConnector(map[string]Settings{"price": settings}, map[string]Wanted{"price": {Unit: "EUR/MWh"}}, nil, nil)
		wantError(t, err, want)
	}
	_, err := NewConnector(germanPrices(), map[string]Wanted{"import_price": {}}, nil, nil)
	wantError(t, err, "source.price is for a series that the model does not read; it reads import_price")
}
