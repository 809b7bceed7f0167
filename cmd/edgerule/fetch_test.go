package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// hoursOf returns the starts of the hours from one date up to another, and a day around them.
func hoursOf(first, last string) (starts []int64) {
	from, _ := time.Parse(time.DateOnly, first[:10])
	to, _ := time.Parse(time.DateOnly, last[:10])
	for at := from.AddDate(0, 0, -1); at.Before(to.AddDate(0, 0, 2)); at = at.Add(time.Hour) {
		starts = append(starts, at.Unix())
	}
	return starts
}

func byHour(starts []int64, value func(hour int64) float64) (values []float64) {
	for _, start := range starts {
		values = append(values, value(start/3600%24))
	}
	return values
}

func sunAt(hour int64) float64 { return float64(max(0, 6-max(hour-12, 12-hour))) / 6 }

// services serves prices, weather and a Home Assistant on loopback.
func services(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/price", func(w http.ResponseWriter, r *http.Request) {
		starts := hoursOf(r.FormValue("start"), r.FormValue("end"))
		prices := byHour(starts, func(hour int64) float64 { return 80.5 + float64(hour) })
		_ = json.NewEncoder(w).Encode(map[string]any{"unix_seconds": starts, "price": prices, "unit": "EUR/MWh", "license_info": "CC BY 4.0"})
	})
	mux.HandleFunc("/v1/products/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"valid_from":"2020-01-01T00:00:00Z","valid_to":null,"value_inc_vat":21}]}`)
	})
	mux.HandleFunc("/v1/forecast", func(w http.ResponseWriter, r *http.Request) {
		ends := hoursOf(r.FormValue("start_date"), r.FormValue("end_date"))
		_ = json.NewEncoder(w).Encode(map[string]any{"hourly": map[string]any{
			"time":                                   ends,
			"global_tilted_irradiance_previous_day1": byHour(ends, func(hour int64) float64 { return 800 * sunAt(hour-1) }),
			"temperature_2m_previous_day1":           byHour(ends, func(int64) float64 { return 15 }),
		}})
	})
	mux.HandleFunc("/api/websocket", homeAssistantSocket)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

type homeAssistantCommand struct {
	ID    int      `json:"id"`
	Type  string   `json:"type"`
	Token string   `json:"access_token"`
	Start string   `json:"start_time"`
	End   string   `json:"end_time"`
	IDs   []string `json:"statistic_ids"`
	Types []string `json:"types"`
}

func homeAssistantSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	var reply any = map[string]string{"type": "auth_required"}
	for conn.WriteJSON(reply) == nil {
		var command homeAssistantCommand
		if conn.ReadJSON(&command) != nil {
			return
		}
		switch {
		case command.Type != "auth":
			reply = map[string]any{"id": command.ID, "type": "result", "success": true, "result": command.result()}
		case command.Token == "s3cret":
			reply = map[string]string{"type": "auth_ok"}
		default:
			reply = map[string]string{"type": "auth_invalid", "message": "Invalid token " + command.Token}
		}
	}
}

// result describes a home that uses 1 kW, and charges its battery with a third of its solar power.
// Its inverter is silent at night, and its grid meter at 03:00 UTC on 2 June.
func (c homeAssistantCommand) result() any {
	switch c.Type {
	case "get_config":
		return map[string]string{"time_zone": "Europe/Berlin"}
	case "energy/get_prefs":
		return json.RawMessage(`{"energy_sources":[
			{"type":"grid","flow_from":[{"stat_energy_from":"sensor.import"}],"flow_to":[]},
			{"type":"grid","stat_energy_from":null,"stat_energy_to":"sensor.export"},
			{"type":"solar","stat_energy_from":"sensor.solar"},{"type":"gas","stat_energy_from":"sensor.gas"},
			{"type":"battery","stat_energy_from":"sensor.discharge","stat_energy_to":"sensor.charge"}]}`)
	case "recorder/list_statistic_ids":
		return json.RawMessage(`[{"statistic_id":"sensor.import","statistics_unit_of_measurement":"Wh","has_sum":true},
			{"statistic_id":"sensor.gas","statistics_unit_of_measurement":"°C","has_sum":false}]`)
	}
	rows := map[string][]map[string]any{}
	for _, start := range hoursOf(c.Start, c.End) {
		solar := 3 * sunAt(start/3600%24)
		grid := 0.9 - solar + solar/3
		values := map[string]float64{
			"sensor.import": max(grid, 0), "sensor.export": max(-grid, 0), "sensor.solar": solar,
			"sensor.charge": solar / 3, "sensor.discharge": 0.1, "sensor.gas": 7,
		}
		for _, id := range c.IDs {
			isSilent := id == "sensor.solar" && solar == 0 || id == "sensor.import" && start == time.Date(2025, 6, 2, 3, 0, 0, 0, time.UTC).Unix()
			if !isSilent {
				rows[id] = append(rows[id], map[string]any{"start": 1000 * start, "end": 1000 * (start + 3600), c.Types[0]: values[id]})
			}
		}
	}
	return rows
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%.2000s", part, text)
		}
	}
}

func TestFetchedFilesFeedInitAndTrain(t *testing.T) {
	enterExamples(t)
	putFile(t, "token", "s3cret\n")
	days := " --from 2025-06-01 --to 2025-06-17 --url " + services(t)
	fetch := func(file, source string) string {
		text, _ := say(t, 0, "fetch "+source+days)
		putFile(t, file, text)
		return text
	}
	plain := fetch("plain.csv", "energy-charts --zone DE-LU")
	asRead, _ := say(t, 0, "data plain.csv --column value")
	if plain != asRead || strings.Count(plain, "\n") != 1+16*24 || !strings.HasPrefix(plain, "time,value\n2025-05-31T22:00:00Z,102.5\n") {
		t.Errorf("fetch prints\n%.200s\nand data\n%.200s", plain, asRead)
	}
	wantParts(t, fetch("home.csv", "home-assistant --token-file token"), "time,load (kW),solar (kW)\n2025-05-31T22:00:00Z,1,0\n",
		"2025-06-02T02:00:00Z,1,0\n2025-06-02T03:00:00Z,,\n2025-06-02T04:00:00Z,,\n2025-06-02T05:00:00Z,1,0\n", "2025-06-16T12:00:00Z,1,3\n")
	wantParts(t, fetch("sensors.csv", "home-assistant --token-file token --entity sensor.import --entity sensor.gas"),
		"time,sensor.import (kW),sensor.gas (°C)\n2025-05-31T22:00:00Z,0.9,7\n", "2025-06-02T04:00:00Z,,7\n")
	fetch("prices.csv", "energy-charts --zone DE-LU --name price")
	fetch("sun.csv", "open-meteo --latitude 0 --longitude 13 --panels 4,30,north")
	fetch("agile.csv", "octopus --tariff E-1R-AGILE-24-10-01-C --name import_price")

	const files = " --data home.csv --data prices.csv --data sun.csv"
	draft, _ := say(t, 0, "init battery"+files)
	wantParts(t, draft, "[series.load]", "[series.solar]", "[series.solar_forecast]", `unit = "EUR/MWh"`)
	putFile(t, "home.toml", draft)
	say(t, 0, "train home.toml -o drafted.edgerule"+files)
	say(t, 0, "train home-spot.toml -o example.edgerule --data home.csv --data prices.csv")
	_, refusal := say(t, 1, "train home-spot.toml -o example.edgerule --set series.price.unit=EUR/kWh"+files)
	wantParts(t, refusal, `no column "price"`)
	draft, _ = say(t, 0, "init battery --data home.csv --data agile.csv --timezone Europe/London")
	wantParts(t, draft, `published_at = "16:00"`, `published_until = "23:00"`)
}

func TestFetchNamesAMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "token", "s3cret")
	putFile(t, "old", "s3cret-of-last-year")
	days := " --from 2025-06-01 --to 2025-06-02 --url " + services(t) + " "
	for _, c := range []struct {
		status     int
		call, want string
	}{
		{2, "nordpool", "must be one of"},
		{2, "energy-charts", "--zone is missing"},
		{2, "energy-charts --zone BE --to 2025-06-01", "--to must be after --from"},
		{2, "energy-charts --zone BE --from 01/02/2025", "year first"},
		{2, "energy-charts --zone BE --from 0225-01-01", "at most 30 years"},
		{2, "energy-charts --zone BE --panels 4,30,south", "--panels is not for energy-charts"},
		{2, "entsoe --zone BE --token-file s3cret", "--token-file cannot be read"},
		{2, "open-meteo --latitude 52 --longitude 13 --panels 4,5,30,south", "want kWp,tilt,direction"},
		{2, "open-meteo --latitude 52 --longitude 13 --panels 4,130,south", "--panels needs a tilt"},
		{2, "home-assistant --token-file token --zone BE", "--zone is not for home-assistant"},
		{1, "home-assistant --token-file old", "the token is refused"},
		{1, "home-assistant --token-file token --entity sensor.imports", "the nearest that has is sensor.import"},
		{1, "entsoe --zone BE --token-file token", "404 Not Found"},
	} {
		stdout, stderr := say(t, c.status, "fetch"+days+c.call)
		if stdout != "" || !strings.Contains(stderr, c.want) || strings.Contains(stderr, "s3cret") {
			t.Errorf("%s prints %q and %q, want only %q", c.call, stdout, stderr, c.want)
		}
	}
}
