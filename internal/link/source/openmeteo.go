package source

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// SolarSettings describes a site's solar panels.
type SolarSettings struct {
	Latitude   *float64 `toml:"latitude"`
	Longitude  *float64 `toml:"longitude"`
	Panels     []Panels `toml:"panels"`
	InverterKW float64  `toml:"inverter_kw"`
	// DaysAhead is how long before its hour an archived forecast was made.
	DaysAhead int `toml:"days_ahead"`
}

// Panels is the panels on one plane.
type Panels struct {
	KWp float64 `toml:"kwp"`
	// Tilt is in degrees from the horizontal.
	Tilt *float64 `toml:"tilt"`
	// Direction is a point of the compass, or degrees clockwise from north.
	Direction string `toml:"direction"`
}

// The free service counts a request for more than two weeks as several, and allows 600 a minute.
var openMeteo = service{
	title: "Open-Meteo", url: "https://api.open-meteo.com",
	keys:  []string{"latitude", "longitude", "panels", "inverter_kw", "days_ahead", "token_file"},
	limit: rateLimit{20, time.Minute}, open: openOpenMeteo,
}

const maxPlanes = 8

// solarSite is checked SolarSettings.
type solarSite struct {
	SolarSettings
	// bearings holds each plane's direction, in degrees clockwise from north.
	bearings []float64
}

func openOpenMeteo(settings Settings) (*feed, error) {
	site := &solarSite{SolarSettings: settings.SolarSettings}
	site.DaysAhead = cmp.Or(site.DaysAhead, 1)
	if err := site.validate(); err != nil {
		return nil, err
	}
	var planes []string
	for i, plane := range site.Panels {
		planes = append(planes, fmt.Sprintf("%v kWp facing %s at a tilt of %v°", plane.KWp, compassPoint(site.bearings[i]), *plane.Tilt))
	}
	terms := "Weather data by Open-Meteo.com, CC BY 4.0"
	if settings.TokenFile == "" {
		terms += ". Without a subscription the service is for non-commercial use only"
	}
	return &feed{
		about: "solar forecast for " + strings.Join(planes, " and "), terms: terms,
		columns: []Column{{Name: "solar_forecast", Unit: "kW"}, {Name: "temperature", Unit: "°C"}},
		zone:    time.UTC, days: 182,
		schedule: schedule{every: time.Hour, patience: 12 * time.Hour}, isForecast: true,
		history: site.readArchive, latest: site.readForecast,
	}, nil
}

func (s *solarSite) validate() error {
	const largestKW = 1e7
	switch {
	case s.Latitude == nil:
		return spec.Invalid("latitude", "is missing: give it in degrees north, such as 52.52")
	case s.Longitude == nil:
		return spec.Invalid("longitude", "is missing: give it in degrees east, such as 13.41")
	case len(s.Panels) == 0 || len(s.Panels) > maxPlanes:
		return spec.Invalid("panels", "must give the kwp, tilt and direction of 1 to %d planes", maxPlanes)
	}
	for i, plane := range s.Panels {
		key := "panels." + strconv.Itoa(i+1)
		bearing, ok := parseDirection(plane.Direction)
		switch {
		case !(plane.KWp > 0 && plane.KWp < largestKW):
			return spec.Invalid(key, "needs kwp, the panels' peak power in kW")
		case plane.Tilt == nil || !(*plane.Tilt >= 0 && *plane.Tilt <= 90):
			return spec.Invalid(key, "needs a tilt from 0 (flat) to 90 degrees")
		case !ok:
			return spec.Invalid(key, `needs a direction such as "south" or "SW", or degrees clockwise from north, above 0 and up to 360`)
		}
		s.bearings = append(s.bearings, bearing)
	}
	return cmp.Or(
		spec.Within("latitude", *s.Latitude, -90, 90),
		spec.Within("longitude", *s.Longitude, -180, 180),
		spec.Within("inverter_kw", s.InverterKW, 0, largestKW),
		spec.Within("days_ahead", s.DaysAhead, 1, 7),
	)
}

var compassPoints = strings.Fields("N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW")

// parseDirection refuses 0 and negative degrees, by which solar tools mean south and east.
func parseDirection(text string) (bearing float64, ok bool) {
	bearing, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), "°"), 64)
	if err == nil {
		return bearing, bearing > 0 && bearing <= 360
	}
	initials := strings.NewReplacer("NORTH", "N", "EAST", "E", "SOUTH", "S", "WEST", "W", "-", "", " ", "")
	point := slices.Index(compassPoints, initials.Replace(strings.ToUpper(text)))
	return float64(point) * 22.5, point >= 0
}

func compassPoint(bearing float64) string {
	return compassPoints[int(math.Round(bearing/22.5))%len(compassPoints)]
}

func (s *solarSite) readForecast(ctx context.Context, c *client, t *Table) error {
	return s.read(ctx, c, "api", "", t)
}

// readArchive reads forecasts as they were made days before. The service's plain history is nearly hindsight.
func (s *solarSite) readArchive(ctx context.Context, c *client, t *Table) error {
	return s.read(ctx, c, "previous-runs-api", "_previous_day"+strconv.Itoa(s.DaysAhead), t)
}

// solarHour is one hour's forecast, summed over so many planes.
type solarHour struct {
	kW, celsius float64
	planes      int
}

func (s *solarSite) read(ctx context.Context, c *client, host, suffix string, t *Table) error {
	irradiance := "global_tilted_irradiance" + suffix
	temperature := "temperature_2m" + suffix
	query := url.Values{
		"latitude": {formatDegrees(*s.Latitude)}, "longitude": {formatDegrees(*s.Longitude)},
		"hourly": {irradiance + "," + temperature}, "timeformat": {"unixtime"}, "timezone": {"GMT"},
		// A value is the mean of the hour before its time, so the span's last is dated at its end.
		"start_date": {t.From.UTC().Format(time.DateOnly)}, "end_date": {t.To.UTC().Format(time.DateOnly)},
	}
	if c.token != "" {
		host = "customer-" + host
		query.Set("apikey", c.token)
	}
	hours := map[int64]solarHour{}
	for i, plane := range s.Panels {
		query.Set("tilt", formatDegrees(*plane.Tilt))
		query.Set("azimuth", formatDegrees(s.bearings[i]-180))
		reply, err := c.getJSON(ctx, request{url: c.addressAt("https://"+host+".open-meteo.com", "/v1/forecast", query)})
		if err != nil {
			return err
		}
		hourly := reply.Get("hourly")
		err = eachRow(hourly.Get("time"), []gjson.Result{hourly.Get(irradiance), hourly.Get(temperature)}, func(at gjson.Result, row []float64) error {
			end, err := readTime(at, time.UTC)
			if err == nil && end.After(t.From) && !end.After(t.To) {
				hour := hours[end.Unix()]
				hours[end.Unix()] = solarHour{hour.kW + plane.KWp*yield(row[0], row[1]), row[1], hour.planes + 1}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for unix, hour := range hours {
		if hour.planes != len(s.Panels) {
			continue
		}
		end := time.Unix(unix, 0)
		kW := min(hour.kW, cmp.Or(s.InverterKW, math.Inf(1)))
		t.Add(0, end.Add(-time.Hour), end, math.Round(1000*kW)/1000)
		t.Add(1, end.Add(-time.Hour), end, hour.celsius)
	}
	return nil
}

func formatDegrees(degrees float64) string { return strconv.FormatFloat(degrees, 'f', -1, 64) }

// yield returns the kW that each kWp delivers, for an irradiance G on its plane in W/m² and an air temperature T in °C:
//
//	0.86 · G/1000 · (1 − 0.004 · (T + 0.03·G − 25))
//
// A cell is 0.03 K warmer than the air for each W/m², loses 0.4 % for each K above 25 °C, and the rest of the system loses 14 %.
func yield(irradiance, celsius float64) float64 {
	const mildDay = 15
	if math.IsNaN(celsius) {
		celsius = mildDay
	}
	cell := celsius + 0.03*irradiance
	return max(0, 0.86*irradiance/1000*(1-0.004*(cell-25)))
}
