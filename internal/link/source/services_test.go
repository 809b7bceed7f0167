package source

import (
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func wantQuery(t *testing.T, r *http.Request, path string, pairs ...string) {
	t.Helper()
	if r.URL.Path != path {
		t.Errorf("the path is %s, not %s", r.URL.Path, path)
	}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if r.URL.Query().Get(key) != value {
			t.Errorf("the query %s lacks %s", r.URL.RawQuery, pair)
		}
	}
}

func TestEnergyChartsAcrossTheChangeToQuarterHours(t *testing.T) {
	var starts []string
	for _, minutes := range []int64{0, 60, 120, 180, 240, 255, 270, 285, 300} {
		starts = append(starts, fmt.Sprint(unix("2025-09-30T18:00")+60*minutes))
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		wantQuery(t, r, "/price", "bzn=DE-LU", "start=2025-09-30", "end=2025-10-01")
		fmt.Fprintf(w, `{"license_info":"CC BY 4.0","unix_seconds":[%s],"price":[1,2,3,4,-5.5,null,7,8,9],"unit":"EUR / MWh"}`, strings.Join(starts, ","))
	})
	settings := Settings{Service: "Energy-Charts", Zone: " de_lu", URL: url}
	wantText(t, slots(t, settings, "2025-09-30T22:00", "2025-10-01T01:00"), "price (EUR/MWh): 20:00+60=3 21:00+60=4 22:00+15=-5.5 22:30+15=7 22:45+15=8")

	table, err := history(t, settings, "2025-09-30T23:00", "2025-10-01T00:45")
	must(t, err)
	var out strings.Builder
	must(t, table.WriteCSV(&out, "value"))
	wantText(t, out.String(), "time,value\n2025-09-30T21:00:00Z,4\n2025-09-30T22:00:00Z,-5.5\n2025-09-30T22:15:00Z,\n2025-09-30T22:30:00Z,7\n")
	wantText(t, table.Terms, "Source: Energy-Charts.info. CC BY 4.0")
}

func entsoeXML(series ...string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><Publication_MarketDocument xmlns="urn:iec62325.351:tc57wg16:451-3:publicationdocument:7:3">` +
		strings.Join(series, "") + "</Publication_MarketDocument>"
}

// timeSeries returns one with points such as "1=50".
func timeSeries(head, start, end, resolution string, points ...string) string {
	text := fmt.Sprintf("<TimeSeries>%s<Period><timeInterval><start>%sZ</start><end>%sZ</end></timeInterval><resolution>%s</resolution>", head, start, end, resolution)
	element := "quantity"
	if strings.Contains(head, "currency") {
		element = "price.amount"
	}
	for _, point := range points {
		position, value, _ := strings.Cut(point, "=")
		text += fmt.Sprintf("<Point><position>%s</position><%s>%s</%[2]s></Point>", position, element, value)
	}
	return text + "</Period></TimeSeries>"
}

const (
	inEuro        = "<currency_Unit.name>EUR</currency_Unit.name><price_Measure_Unit.name>MWH</price_Measure_Unit.name>"
	noRepeats     = inEuro + "<curveType>A03</curveType>"
	secondAuction = noRepeats + "<classificationSequence_AttributeInstanceComponent.position>2</classificationSequence_AttributeInstanceComponent.position>"
	noMatch       = "<Acknowledgement_MarketDocument><Reason><code>999</code><text>No matching data found</text></Reason></Acknowledgement_MarketDocument>"
)

func TestEntsoePrices(t *testing.T) {
	for name, c := range map[string]struct {
		day, want string
		series    []string
	}{
		"repeats are filled up to the period's end, and the second auction is left out": {
			"2026-01-05", "00:00+15=5 00:15+15=5 00:30+15=-7.5 00:45+15=-7.5",
			[]string{
				timeSeries(noRepeats, "2026-01-05T00:00", "2026-01-05T01:00", "PT15M", "3=-7.5", "1=5"),
				timeSeries(secondAuction, "2026-01-05T00:00", "2026-01-05T01:00", "PT15M", "1=99"),
			},
		},
		"a missing point of a plain curve is a gap": {
			"2026-01-05", "00:00+60=1 02:00+60=3",
			[]string{timeSeries(inEuro+"<curveType>A01</curveType>", "2026-01-05T00:00", "2026-01-05T04:00", "PT60M", "1=1", "3=3")},
		},
		"the auction was hourly before October 2025": {
			"2024-01-05", "00:00+60=1",
			[]string{timeSeries(noRepeats, "2024-01-05T00:00", "2024-01-05T01:00", "PT60M", "1=1"), timeSeries(noRepeats, "2024-01-05T00:00", "2024-01-05T01:00", "PT15M", "1=9")},
		},
		"and is in quarters since": {
			"2026-01-05", "00:00+15=9 00:15+15=9 00:30+15=9 00:45+15=9",
			[]string{timeSeries(noRepeats, "2026-01-05T00:00", "2026-01-05T01:00", "PT15M", "1=9"), timeSeries(noRepeats, "2026-01-05T00:00", "2026-01-05T01:00", "PT60M", "1=1")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				wantQuery(t, r, "/api", "securityToken="+token, "documentType=A44", "in_Domain=10YBE----------2", "out_Domain=10YBE----------2",
					"periodStart="+c.day[:4]+"01042300", "periodEnd="+c.day[:4]+"01051100")
				fmt.Fprint(w, entsoeXML(c.series...))
			})
			settings := Settings{Service: "entsoe", Zone: "BE", URL: url, TokenFile: tokenFile(t, token)}
			wantText(t, slots(t, settings, c.day, c.day+"T12:00"), "price (EUR/MWh): "+c.want)
		})
	}
}

func TestEntsoePagesThroughTwoYears(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := time.Parse("200601021504", r.FormValue("periodStart"))
		to, _ := time.Parse("200601021504", r.FormValue("periodEnd"))
		if to.After(from.AddDate(1, 0, 0)) {
			t.Errorf("it asks for more than a year, from %v to %v", from, to)
		}
		var days []string
		for at := from; at.Before(to); at = midnight(at, auction.zone, 1).UTC() {
			const layout = "2006-01-02T15:04"
			days = append(days, timeSeries(noRepeats, at.Format(layout), midnight(at, auction.zone, 1).UTC().Format(layout), "PT60M", "1=50"))
		}
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		if offset >= len(days) {
			answer(400, noMatch)(w, r)
			return
		}
		fmt.Fprint(w, entsoeXML(days[offset:min(offset+100, len(days))]...))
	})
	table, err := history(t, Settings{Service: "entsoe", Zone: "NO1", URL: url, TokenFile: tokenFile(t, token)}, "2023-01-01", "2024-07-14")
	must(t, err)
	if want := 560*24 - 1; len(table.Columns[0].Points) != want {
		t.Errorf("got %d hours, want %d", len(table.Columns[0].Points), want)
	}
}

func TestEntsoeTurnsPagesWhoseSeriesJoinTheirDays(t *testing.T) {
	const layout = "2006-01-02T15:04"
	var periods []string
	for at := time.Unix(unix("2024-01-01"), 0).UTC(); len(periods) < 240; at = at.Add(time.Hour) {
		period := timeSeries(noRepeats, at.Format(layout), at.Add(time.Hour).Format(layout), "PT60M", "1=50")
		periods = append(periods, period[strings.Index(period, "<Period>"):strings.Index(period, "</TimeSeries>")])
	}
	for ignoresOffset, want := range map[bool]int{false: 240, true: 100} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			offset, _ := strconv.Atoi(r.FormValue("offset"))
			if ignoresOffset {
				offset = 0
			}
			fmt.Fprint(w, entsoeXML("<TimeSeries>"+noRepeats+strings.Join(periods[offset:min(offset+100, 240)], "")+"</TimeSeries>"))
		})
		table, err := history(t, Settings{Service: "entsoe", Zone: "BE", URL: url, TokenFile: tokenFile(t, token)}, "2024-01-01", "2024-01-20")
		must(t, err)
		if len(table.Columns[0].Points) != want {
			t.Errorf("got %d hours, want %d", len(table.Columns[0].Points), want)
		}
	}
}

func TestEntsoeAddsUpTheWind(t *testing.T) {
	part := func(kind string, points ...string) string {
		return timeSeries("<MktPSRType><psrType>"+kind+"</psrType></MktPSRType>", "2026-01-05T00:00", "2026-01-05T02:00", "PT60M", points...)
	}
	url := serve(t, answer(200, entsoeXML(part("B16", "1=1000", "2=1000"), part("B18", "1=1", "2=2"), part("B19", "1=10"))))
	settings := Settings{Service: "entsoe", Zone: "DE-LU", Series: "wind_forecast", URL: url, TokenFile: tokenFile(t, token)}
	wantText(t, slots(t, settings, "2026-01-05", "2026-01-06"), "wind_forecast (MW): 00:00+60=11")
}

func TestOctopusPagesOnItsOwnHost(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a link led to another host") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		wantQuery(t, r, "/v1/products/AGILE-24-10-01/electricity-tariffs/E-1R-AGILE-24-10-01-C/standard-unit-rates/")
		if r.FormValue("page") == "2" {
			fmt.Fprint(w, `{"next":null,"results":[{"valid_from":"2020-01-01T00:00:00Z","valid_to":"2026-06-01T00:00:00Z","value_inc_vat":-2.1,"value_exc_vat":-2}]}`)
			return
		}
		wantQuery(t, r, r.URL.Path, "period_from=2026-05-31T23:00:00Z", "period_to=2026-06-01T01:00:00Z")
		fmt.Fprintf(w, `{"next":"%s/rates?page=2","results":[
			{"valid_from":"2026-06-01T00:00:00Z","valid_to":null,"value_inc_vat":21,"payment_method":"DIRECT_DEBIT"},
			{"valid_from":"2026-06-01T00:00:00Z","valid_to":null,"value_inc_vat":23,"payment_method":"NON_DIRECT_DEBIT"}]}`, elsewhere)
	})
	settings := Settings{Service: "octopus", Tariff: "e-1r-agile-24-10-01-c", URL: url}
	wantText(t, slots(t, settings, "2026-06-01", "2026-06-01T02:00"), "price (p/kWh): 23:00+30=-2.1 23:30+30=-2.1 00:00+30=21 00:30+30=21")
}

func TestTibberPagesByCursor(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.Header.Get("Authorization") != "Bearer "+token || !strings.HasPrefix(r.UserAgent(), "edgerule/") {
			t.Errorf("the request is %s with %v", r.Method, r.Header)
		}
		query, _ := io.ReadAll(r.Body)
		cursor, _ := base64.StdEncoding.DecodeString(regexp.MustCompile(`after: \\"(.*?)\\"`).FindStringSubmatch(string(query))[1])
		at, _ := time.Parse(time.RFC3339, string(cursor))
		var nodes []string
		for range 672 {
			at = at.Add(15 * time.Minute)
			nodes = append(nodes, fmt.Sprintf(`{"startsAt":%q,"total":1.25,"energy":0.5,"currency":"SEK"}`, at.Format("2006-01-02T15:04:05.000Z07:00")))
		}
		fmt.Fprintf(w, `{"data":{"viewer":{"homes":[{"id":"sold","currentSubscription":null},
			{"id":"home","currentSubscription":{"priceInfoRange":{"nodes":[%s]}}}]}}}`, strings.Join(nodes, ","))
	})
	settings := Settings{Service: "tibber", URL: url, TokenFile: tokenFile(t, token)}
	wantText(t, slots(t, settings, "2025-10-20", "2025-10-20T00:15"), "import_price (SEK/kWh): 22:00+15=1.25\nprice (SEK/kWh): 22:00+15=0.5")
	table, err := history(t, settings, "2025-10-20", "2025-11-03")
	must(t, err)
	if want := 14*96 + 4; len(table.Columns[0].Points) != want {
		t.Errorf("got %d quarters, want %d", len(table.Columns[0].Points), want)
	}
}

const amberPrices = `[
	{"type":"ActualInterval","duration":30,"startTime":"2026-01-04T14:00:01Z","endTime":"2026-01-04T14:30:00Z","perKwh":24.3,"channelType":"general"},
	{"type":"ActualInterval","duration":30,"startTime":"2026-01-04T14:00:01Z","endTime":"2026-01-04T14:30:00Z","perKwh":12,"channelType":"controlledLoad"},
	{"type":"ActualInterval","duration":30,"startTime":"2026-01-04T14:00:01Z","endTime":"2026-01-04T14:30:00Z","perKwh":-6.5,"channelType":"feedIn"}]`

func TestAmberTurnsTheFeedInIntoEarnings(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/sites" {
			fmt.Fprint(w, `[{"id":"OLD","status":"closed"},{"id":"NEW","status":"active"}]`)
			return
		}
		wantQuery(t, r, "/v1/sites/NEW/prices", "startDate=2026-01-05", "endDate=2026-01-05")
		fmt.Fprint(w, amberPrices)
	})
	settings := Settings{Service: "amber", URL: url, TokenFile: tokenFile(t, token)}
	wantText(t, slots(t, settings, "2026-01-05", "2026-01-06"), "import_price (c/kWh): 14:00+30=24.3\nexport_price (c/kWh): 14:00+30=6.5")
}

func roof(planes ...Panels) SolarSettings {
	return SolarSettings{Latitude: new(52.5), Longitude: new(-1.25), Panels: planes}
}

func TestOpenMeteoReadsArchivedForecastsOfEachPlane(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		wantQuery(t, r, "/v1/forecast", "latitude=52.5", "longitude=-1.25", "tilt=30", "hourly=global_tilted_irradiance_previous_day1,temperature_2m_previous_day1")
		irradiance := map[string]string{"-90": "[0,500,1000,100]", "45": "[0,0,1000,null]"}[r.FormValue("azimuth")]
		at := unix("2026-06-01T10:00")
		fmt.Fprintf(w, `{"hourly":{"time":[%d,%d,%d,%d],"global_tilted_irradiance_previous_day1":%s,"temperature_2m_previous_day1":[9,10,20,20]}}`,
			at, at+3600, at+7200, at+10800, irradiance)
	})
	settings := Settings{Service: "open-meteo", Series: "solar_forecast", URL: url, SolarSettings: roof(Panels{4, new(30.0), "East"}, Panels{6, new(30.0), "225"})}
	settings.InverterKW = 7
	// At 500 W/m² and 10 °C the cells have 25 °C, so 4 kWp give 4 · 0.5 · 0.86 kW, in the hour before the value's time.
	wantText(t, slots(t, settings, "2026-06-01T10:00", "2026-06-02"), "solar_forecast (kW): 10:00+60=1.72 11:00+60=7")
	if hot := yield(1000, 20); math.Abs(hot-0.86*0.9) > 1e-12 {
		t.Errorf("cells at 50 °C give %v kW for each kWp, want a tenth less than 0.86", hot)
	}
}

func TestOpenMeteoHosts(t *testing.T) {
	var hosts []string
	serveInMemory(t, func(w http.ResponseWriter, r *http.Request) {
		hosts = append(hosts, r.URL.Host+" "+r.FormValue("apikey"))
		w.WriteHeader(http.StatusBadRequest)
	})
	for _, file := range []string{"", tokenFile(t, token)} {
		s, err := Open(Settings{Service: "open-meteo", TokenFile: file, SolarSettings: roof(Panels{4, new(30.0), "S"})})
		must(t, err)
		for _, read := range []reader{s.feed.latest, s.feed.history} {
			_, err = s.read(t.Context(), read, time.Now(), time.Now().Add(day))
			wantError(t, err, "400")
		}
	}
	wantText(t, strings.Join(hosts, ","), "api.open-meteo.com ,previous-runs-api.open-meteo.com ,"+
		"customer-api.open-meteo.com "+token+",customer-previous-runs-api.open-meteo.com "+token)
}

func TestJSONShapes(t *testing.T) {
	at := unix("2025-10-26T00:00")
	for name, c := range map[string]struct {
		JSONSettings
		body, want string
	}{
		"objects with milliseconds": {
			JSONSettings{Path: "data", StartKey: "start_timestamp", EndKey: "end_timestamp", ValueKey: "marketprice", Scale: 0.1},
			fmt.Sprintf(`{"data":[{"start_timestamp":%d000,"end_timestamp":%d000,"marketprice":"3"}]}`, at, at+1800), "00:00+30=0.3",
		},
		"parallel lists": {
			JSONSettings{Path: "hourly", StartKey: "time", ValueKey: "v"},
			fmt.Sprintf("\ufeff"+`{"hourly":{"time":[%d,%d,%d],"v":[1,null,3]}}`, at, at+900, at+1800), "00:00+15=1 00:30+15=3",
		},
		"times as keys that mark ends": {
			JSONSettings{Path: "result.watts", TimeMarks: "end"},
			`{"result":{"watts":{"2025-10-26T01:00:00+00:00":1,"2025-10-26T01:30:00+00:00":2,"2025-10-26T02:00:00+00:00":3}}}`, "00:30+30=1 01:00+30=2 01:30+30=3",
		},
		"local times with the repeated hour": {
			JSONSettings{Timezone: "Europe/Berlin", ValueKey: `prices["SE.3"]`},
			`[{"start":"2025-10-26 02:00","prices":{"SE.3":1}},{"start":"2025-10-26 02:30","prices":{"SE.3":2}},
			  {"start":"2025-10-26 02:00","prices":{"SE.3":3}},{"start":"2025-10-26 02:30","prices":{"SE.3":4}}]`, "00:00+30=1 00:30+30=2 01:00+30=3 01:30+30=4",
		},
		"omitted repeats": {
			JSONSettings{OmitsRepeats: true},
			`[{"start":"2025-10-26T01:00:00Z","value":2},{"start":"2025-10-26T00:00:00Z","value":1}]`, "00:00+60=1 01:00+60=2 02:00+60=2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			settings := Settings{Service: "json", URL: serve(t, answer(200, c.body)), JSONSettings: c.JSONSettings}
			wantText(t, slots(t, settings, "2025-10-26T00:00Z", "2025-10-26T03:00Z"), "value: "+c.want)
		})
	}
}

func TestJSONFillsItsURLForEachDay(t *testing.T) {
	var asked []string
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.FormValue("date")+" "+r.FormValue("filter")+" "+r.Header.Get("X-Key"))
		if len(asked) == 2 {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		fmt.Fprintf(w, `[{"start":%s,"value":1}]`, r.FormValue("ms"))
	})
	settings := Settings{
		Service: "json", URL: url + `/p?date=${from_date}&ms=${from_ms}&filter={"area": "DK1"}`, TokenFile: tokenFile(t, token),
		JSONSettings: JSONSettings{DaysPerRequest: 1, Timezone: "Europe/Oslo", TokenHeader: "X-Key"},
	}
	wantText(t, slots(t, settings, "2026-01-05", "2026-01-07"), "value: 23:00+60=1")
	wantText(t, strings.Join(asked, ","), `2026-01-05 {"area": "DK1"} `+token+`,2026-01-06 {"area": "DK1"} `+token)
}
