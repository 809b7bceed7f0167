package source

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// everyService returns working settings for each service at url.
func everyService(t *testing.T, url string) map[string]Settings {
	file := tokenFile(t, token)
	all := map[string]Settings{
		"energy-charts": {Zone: "BE"},
		"entsoe":        {Zone: "BE", TokenFile: file},
		"octopus":       {Tariff: "E-1R-AGILE-24-10-01-C"},
		"tibber":        {TokenFile: file},
		"amber":         {TokenFile: file, Site: "A"},
		"open-meteo":    {TokenFile: file, SolarSettings: roof(Panels{4, new(30.0), "S"})},
		"json":          {TokenFile: file},
	}
	for name, settings := range all {
		settings.Service = name
		settings.URL = url
		all[name] = settings
	}
	if len(all) != len(services) {
		t.Fatal("a service is not tested")
	}
	return all
}

func TestFailuresNameTheirCauseAndNeverTheToken(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed to another host") })
	echo := func(status, padding int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			answer(status, strings.Repeat("x", padding)+" "+r.Header.Get("Authorization")+r.FormValue("securityToken")+r.FormValue("apikey")+" "+r.URL.RawQuery)(w, r)
		}
	}
	type failure struct {
		handler http.HandlerFunc
		want    string
	}
	failures := []failure{
		{echo(401, 0), "401 Unauthorized (check the token)"},
		{echo(200, 0), "the reply is not"},
		{answer(400, `{"error":true,"reason":"Latitude\nis wrong"}`), "400 Bad Request: Latitude is wrong"},
		{answer(503, "<html><h1>Down for \x1b[2Jmaintenance</h1></html>"), "503 Service Unavailable: Down for [2Jmaintenance"},
		{func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		}, "not the configured address"},
		{func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.RequestURI(), http.StatusTemporaryRedirect)
		}, "without end"},
		{func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "::"+r.URL.RawQuery)
			w.WriteHeader(302)
		}, "Location"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "asking 127.0.0.1"},
		{func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "99")
			fmt.Fprint(w, "[")
		}, "unexpected EOF"},
	}
	for padding := 225; padding < 265; padding += 2 { // the message is cut within the token
		failures = append(failures, failure{echo(500, padding), "500"})
	}
	for _, f := range failures {
		for _, settings := range everyService(t, serve(t, f.handler)) {
			_, err := history(t, settings, "2025-01-05", "2025-01-06")
			wantError(t, err, f.want)
		}
	}
}

func TestAKeyInAnAddressIsNotShown(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { answer(403, "no access to "+r.URL.RequestURI())(w, r) })
	_, err := history(t, Settings{Service: "json", URL: url + "/s3cret-in-the-path/prices?key=s3cret-in-the-query"}, "2025-01-05", "2025-01-06")
	wantError(t, err, "403 Forbidden: no access to /***/prices?key=***")
}

func TestRepliesThatCannotBeUsed(t *testing.T) {
	const unpublished = "has not published them yet"
	day := func(head, resolution string, points ...string) string {
		return timeSeries(head, "2025-01-05T00:00", "2025-01-05T02:00", resolution, points...)
	}
	for _, c := range []struct {
		service    string
		status     int
		body, want string
	}{
		{"energy-charts", 404, "no content available", unpublished},
		{"energy-charts", 200, `{"unix_seconds":[1736035200,1736038800],"price":[1]}`, "2 times and 1 values"},
		{"energy-charts", 200, `{"unix_seconds":[1736035200],"price":["dear"]}`, `"dear" in place of a number`},
		{"energy-charts", 200, `{}`, "lacks the list"},
		{"entsoe", 200, noMatch, unpublished},
		{"entsoe", 400, noMatch, unpublished},
		{"entsoe", 400, strings.Replace(noMatch, "No matching data found", "Bad domain", 1), "400 Bad Request: Bad domain"},
		{"entsoe", 200, "<html><body>Maintenance</body></html>", "answers: Maintenance"},
		{"entsoe", 200, entsoeXML(day(inEuro, "PT60M", "1=1"))[:400], "not ENTSO-E's XML"},
		{"entsoe", 200, entsoeXML(day(inEuro, "PT60M", "3=1")), "position 3"},
		{"entsoe", 200, entsoeXML(day(inEuro, "PT60M", "1=")), "without a value"},
		{"entsoe", 200, entsoeXML(day(inEuro, "PT0M", "1=1")), "cannot be read"},
		{"entsoe", 200, entsoeXML(day(inEuro, "PT60M", "1=1"), day(strings.Replace(inEuro, "EUR", "PLN", 1), "PT60M", "2=1")), "in EUR/MWh and also in PLN/MWh"},
		{"entsoe", 200, entsoeXML(strings.Repeat("<TimeSeries/>", 6000)), "too many elements"},
		{"entsoe", 200, strings.Repeat("<a>", 100), "nested too deeply"},
		{"octopus", 404, `{"detail":"Not found."}`, "no such tariff"},
		{"octopus", 200, `{"next":"?page=2","results":[]}`, "more than 50 pages"},
		{"tibber", 200, `{"errors":[{"message":"invalid token","extensions":{"code":"UNAUTHENTICATED"}}]}`, "refuses the token"},
		{"tibber", 200, `{"data":{"viewer":{"homes":[{"id":"a","currentSubscription":{}},{"id":"b","currentSubscription":{}}]}}}`, "one of a, b"},
		{"amber", 200, `[]`, unpublished},
		{"json", 200, `[{"start":"2025-01-05T10:00","value":1}]`, "its timezone must be given"},
		{"json", 200, `[{"from":1,"price":1}]`, "start_key and value_key"},
		{"json", 200, `{"data":[]}`, "path must name a list"},
		{"json", 200, "[" + strings.Repeat(`{"start":1736035200,"value":1},`, 6000) + `{"start":1736035200,"value":1}]`, "more than a value for each minute"},
	} {
		_, err := history(t, everyService(t, serve(t, answer(c.status, c.body)))[c.service], "2025-01-05", "2025-01-06")
		wantError(t, err, c.want)
	}
}

func TestDamagedRepliesGiveOrderedValuesOrAnError(t *testing.T) {
	from := time.Unix(unix("2026-01-04"), 0)
	to := from.Add(2 * day)
	whole := map[string]string{
		"energy-charts": chartsReply(from, from.Add(time.Hour)),
		"entsoe":        entsoeXML(timeSeries(noRepeats, "2026-01-05T00:00", "2026-01-05T01:00", "PT15M", "1=5", "3=7")),
		"octopus":       `{"results":[{"valid_from":"2026-01-04T00:00:00Z","valid_to":"2026-01-04T05:00:00Z","value_inc_vat":21}]}`,
		"tibber":        `{"data":{"viewer":{"homes":[{"currentSubscription":{"priceInfoRange":{"nodes":[{"startsAt":"2026-01-04T05:00:00Z","total":1,"energy":1,"currency":"EUR"}]}}}]}}}`,
		"amber":         amberPrices,
		"open-meteo":    `{"hourly":{"time":[1767528000,1767531600],"global_tilted_irradiance_previous_day1":[1,2],"temperature_2m_previous_day1":[1,2]}}`,
		"json":          `[{"start":1767528000,"end":"2026-01-09T00:00:00Z","value":1},{"start":1767531600,"value":2}]`,
	}
	var body []byte
	all := everyService(t, serveInMemory(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))
	for name, settings := range all {
		rapid.Check(t, func(r *rapid.T) {
			body = []byte(whole[name])
			for range rapid.IntRange(1, 3).Draw(r, "changes") {
				body[rapid.IntRange(0, len(body)-1).Draw(r, "at")] = rapid.SampledFrom([]byte("0129-e ,")).Draw(r, "byte")
			}
			s, err := Open(settings)
			must(t, err)
			table, err := s.read(t.Context(), s.feed.history, from, to)
			if err != nil {
				return
			}
			for _, c := range table.Columns {
				end := from.Unix()
				for _, p := range c.Points {
					if p.Start < end || p.End <= p.Start || p.End > to.Unix() || p.Value-p.Value != 0 {
						r.Fatalf("%s gives %v for %s", name, c.Points, body)
					}
					end = p.End
				}
			}
		})
	}
}

func TestHistoryWaitsAsItIsTold(t *testing.T) {
	for name, c := range map[string]struct {
		status   int
		header   http.Header
		min, max time.Duration
		want     string
	}{
		"seconds":          {429, http.Header{"Retry-After": {"90"}}, 90 * time.Second, 90 * time.Second, ""},
		"a date":           {503, http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:05:00 GMT"}}, 5 * time.Minute, 5 * time.Minute, ""},
		"a spent quota":    {429, http.Header{"Ratelimit-Remaining": {"0"}, "Ratelimit-Reset": {"200"}}, 200 * time.Second, 200 * time.Second, ""},
		"a server's fault": {502, nil, time.Second, 2 * time.Second, ""},
		"too long":         {429, http.Header{"Retry-After": {"7200"}}, 0, 0, "no request before 02:01 UTC"},
		"a refusal":        {403, nil, 0, 0, "403"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				url := serveInMemory(t, func(w http.ResponseWriter, _ *http.Request) {
					if time.Since(start) == 0 {
						maps.Copy(w.Header(), c.header)
						w.WriteHeader(c.status)
					}
					fmt.Fprintf(w, `[{"start":%d,"value":1}]`, start.Unix())
				})
				s, err := Open(Settings{Service: "json", URL: url})
				must(t, err)
				_, err = s.History(t.Context(), start, start.Add(time.Hour), t.Logf)
				if c.want == "" {
					must(t, err)
				} else {
					wantError(t, err, c.want)
				}
				if waited := time.Since(start); waited < c.min || waited > c.max {
					t.Errorf("it waited %v", waited)
				}
			})
		})
	}
}

func TestHistoryOutlastsALimitThatNamesNoPause(t *testing.T) {
	for lasts, wantsValues := range map[time.Duration]bool{time.Minute: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			open := time.Now().Add(lasts)
			url := serveInMemory(t, func(w http.ResponseWriter, r *http.Request) {
				if time.Now().Before(open) {
					answer(429, `{"reason":"Try again in one minute"}`)(w, r)
					return
				}
				weather(w, r)
			})
			s, err := Open(Settings{Service: "open-meteo", URL: url, SolarSettings: roof(Panels{4, new(30.0), "S"})})
			must(t, err)
			_, err = s.History(t.Context(), local("1999-06-01"), local("1999-06-02"), t.Logf)
			if wantsValues {
				must(t, err)
			} else {
				wantError(t, err, "429 Too Many Requests: Try again")
			}
		})
	}
}

func TestHistoryDoesNotAskForTheFarFuture(t *testing.T) {
	onFakeClock(t, answer(200, "[]"), func(t *testing.T, r *rig) {
		_, err := history(t, everyService(t, r.url)["amber"], "1999-12-31", "2009-01-01")
		wantError(t, err, "no values")
		if len(r.requests) != 1 {
			t.Errorf("it made %d requests", len(r.requests))
		}
	})
}

func TestTokenFilesAsTheyAreSaved(t *testing.T) {
	for _, text := range []string{"abc", "abc\r\n", "\ufeffabc\n\n", ` "abc" `, "\xff\xfea\x00b\x00c\x00\r\x00\n\x00"} {
		got, err := ReadToken(tokenFile(t, text))
		if err != nil || got != "abc" {
			t.Errorf("%q is read as %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "token = s3cret", "s3cret\nmore", strings.Repeat("s3cret", 2000)} {
		_, err := ReadToken(tokenFile(t, text))
		wantError(t, err, "token alone")
	}
	_, err := ReadToken("s3cret")
	wantError(t, err, "no such file")
}
