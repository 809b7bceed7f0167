package starter

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions/sessionfile"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// hotWaterSeries is the name that init gives to a tank's draws.
const hotWaterSeries = "hot_water"

const secondsInDay = 24 * 3600

// carDraft is a car that a charger's list has.
type carDraft struct {
	name     string
	sessions []sessions.Session
}

// findCars sets the lists of sessions apart from the other files.
func findCars(options *train.InitOptions) ([]carDraft, error) {
	list, err := sessionfile.Take(options.Files)
	if err != nil || len(list.Files) == 0 {
		return nil, err
	}
	files := phrase.FirstFew(list.Files)
	if options.Files.IsEmpty() {
		return nil, fmt.Errorf("%s is a charger's list of sessions: give the site's meter and its prices with another --data", files)
	}
	names := list.Cars()
	if names == nil {
		names = []string{message.CarAsset}
	}
	byCar, err := list.ByCar(names...)
	var cars []carDraft
	for _, name := range names {
		if len(byCar[name]) > 0 {
			cars = append(cars, carDraft{name, byCar[name]})
			options.Findings = append(options.Findings, fmt.Sprintf("%s is in %s: %s", name, files, cars[len(cars)-1].describe()))
		}
	}
	if err == nil && cars == nil {
		options.Warn("%s is not used: none of its sessions has an end and an energy", files)
	}
	return cars, err
}

func (c carDraft) describe() string {
	stays := c.sorted(func(s sessions.Session) float64 { return s.Leave.Sub(s.PlugIn).Hours() })
	energies := c.sorted(func(s sessions.Session) float64 { return s.EnergyKWh })
	return fmt.Sprintf("%s from %s to %s, typically %s kWh in %s h", phrase.Count(len(stays), "session", "sessions"),
		c.sessions[0].PlugIn.Format(time.DateOnly), c.sessions[len(stays)-1].Leave.Format(time.DateOnly),
		train.Rounded(energies[len(stays)/2]), train.Rounded(stays[len(stays)/2]))
}

func (c carDraft) sorted(value func(sessions.Session) float64) []float64 {
	var values []float64
	for _, s := range c.sessions {
		values = append(values, value(s))
	}
	slices.Sort(values)
	return values
}

// ratingKW returns the smallest usual charger that could have delivered the sessions, apart from a few with a wrong time.
func (c carDraft) ratingKW() float64 {
	powers := c.sorted(func(s sessions.Session) float64 { return s.EnergyKWh / s.Leave.Sub(s.PlugIn).Hours() })
	neededKW := stat.Quantile(0.99, stat.Empirical, powers, nil)
	for _, usualKW := range []float64{3.7, 7.4, 11, 22} {
		if neededKW <= 1.02*usualKW {
			return usualKW
		}
	}
	return math.Ceil(neededKW)
}

func (c carDraft) write(draft *spec.Draft) {
	leaveHours := c.sorted(func(s sessions.Session) float64 { return series.SinceMidnight(s.Leave).Hours() })
	energies := c.sorted(func(s sessions.Session) float64 { return s.EnergyKWh })
	early := time.Time{}.Add(time.Duration(leaveHours[len(leaveHours)/10] * float64(time.Hour)).Truncate(15 * time.Minute))
	draft.Entry("car")
	draft.Key("name", c.name, "")
	draft.Key("max_kw", c.ratingKW(), "enough for these sessions: put in your charger's")
	draft.Comment("A controller charges the car at once, unless it gets the need as a message or from a schedule.")
	draft.Hint("schedule", []any{map[string]any{"leave": early.Format("15:04"), "energy_kwh": math.Ceil(energies[len(energies)*9/10])}}, "each is enough for nine in ten sessions")
}

// findAssetPowers adds the hot water, and takes the assets' power out of a load that includes it.
func (h *homeDraft) findAssetPowers() error {
	water := withRole(h.channels, hotWaterRole)
	if len(water) > 1 {
		return fmt.Errorf("several columns may be the hot water: name it with --series %s=COLUMN, one of %s", hotWaterSeries, phrase.FirstFew(labelsOf(water)))
	}
	if len(water) == 1 {
		if err := h.addPower(hotWaterSeries, water, nil); err != nil {
			return err
		}
	}
	parts := water
	chargers := withRole(h.channels, chargerRole)
	if h.cars != nil {
		parts = slices.Concat(water, chargers)
	}
	for _, c := range parts {
		if err := h.subtractIfIncluded(c); err != nil {
			return err
		}
	}
	if h.cars != nil && len(chargers) == 0 {
		return h.checkLoadLacksCars()
	}
	return nil
}

// readKW reads a series of power in kW.
func (h *homeDraft) readKW(s spec.Series) (*series.Series, error) {
	read, err := h.options.Files.Series(home.LoadSeries, s)
	if err != nil {
		return nil, err
	}
	points := slices.Clone(read.Points())
	for i := range points {
		points[i].Value *= unit.Power(s.Unit).Watts / 1000
	}
	return series.New(points), nil
}

func meanOver(s *series.Series, from, to int64) float64 {
	mean, _ := s.Mean(from, to)
	return mean
}

// loadRise returns how far the load during a span lies above that of the same time on the days around, on which excluded is false.
// It is NaN if the load does not cover them.
func loadRise(load *series.Series, from, to int64, excluded func(from, to int64) bool) float64 {
	for _, days := range []int64{1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7} {
		shift := days * secondsInDay
		if !excluded(from+shift, to+shift) {
			return meanOver(load, from, to) - meanOver(load, from+shift, to+shift)
		}
	}
	return math.NaN()
}

// subtractIfIncluded takes a channel out of the load if that includes it.
func (h *homeDraft) subtractIfIncluded(c channel) error {
	own, err := h.declarePower(seriesOfRole[c.role], c)
	if err != nil {
		return err
	}
	sum := h.series[home.LoadSeries]
	load, err := h.readKW(sum)
	if err != nil {
		return err
	}
	part, err := h.readKW(own)
	if err != nil {
		return err
	}
	if !includes(load, part) {
		h.options.Findings = append(h.options.Findings, "the load does not include "+c.label)
		return nil
	}
	sum.Subtract = append(sum.Subtract, termOf(own, sum))
	h.series[home.LoadSeries] = sum
	h.used = append(h.used, c.label)
	h.options.Findings = append(h.options.Findings, "the load includes "+c.label+", which is taken out of it")
	return nil
}

// includes reports whether a load hardly ever lies below a part's large values, and changes with the part from day to day.
func includes(load, part *series.Series) bool {
	const leastCovered, leastSlope = 0.97, 0.5
	largeKW := series.UsualSize(part.Points())
	var large, covered, squares, products float64
	for _, p := range part.Points() {
		loadKW := meanOver(load, p.Start, p.End)
		if p.Value > 0 && p.Value >= largeKW && !math.IsNaN(loadKW) {
			large++
			if loadKW >= 0.95*p.Value {
				covered++
			}
		}
		partChange := p.Value - meanOver(part, p.Start-secondsInDay, p.End-secondsInDay)
		loadChange := loadKW - meanOver(load, p.Start-secondsInDay, p.End-secondsInDay)
		if !math.IsNaN(partChange + loadChange) {
			squares += partChange * partChange
			products += partChange * loadChange
		}
	}
	return large > 0 && covered >= leastCovered*large && products >= leastSlope*squares
}

// checkLoadLacksCars refuses a load that rises by most of a session's energy while the car is there.
func (h *homeDraft) checkLoadLacksCars() error {
	const includedShare, leastSessions = 0.6, 10
	load, err := h.readKW(h.series[home.LoadSeries])
	if err != nil {
		return err
	}
	for _, car := range h.cars {
		isPlugged := func(from, to int64) bool {
			next, _ := slices.BinarySearchFunc(car.sessions, from, func(s sessions.Session, at int64) int { return s.Leave.Compare(time.Unix(at, 0)) })
			return next < len(car.sessions) && car.sessions[next].PlugIn.Unix() < to
		}
		var shares []float64
		for _, s := range car.sessions {
			share := loadRise(load, s.PlugIn.Unix(), s.Leave.Unix(), isPlugged) * s.Leave.Sub(s.PlugIn).Hours() / s.EnergyKWh
			if !math.IsNaN(share) {
				shares = append(shares, share)
			}
		}
		slices.Sort(shares)
		if len(shares) >= leastSessions && shares[len(shares)/2] > includedShare {
			return fmt.Errorf("the load rises by %.0f %% of a session's energy while %s is plugged in, so it includes the charging, which would count twice: "+
				"give the charger's power with another --data and --series charger=COLUMN, or leave the sessions out", 100*shares[len(shares)/2], car.name)
		}
	}
	return nil
}

func (h *homeDraft) writeAssets(draft *spec.Draft) {
	_, hasSolar := h.series[home.SolarSeries]
	if hasSolar {
		draft.Blank()
		draft.SectionHint("solar")
		draft.Hint("peak_kw", 8, "for panels that the controller can curtail")
		draft.SectionHint("inverter")
		draft.Hint("limit_kw", 7, "where the panels and the battery share an inverter")
	}
	for _, car := range h.cars {
		car.write(draft)
	}
	_, hasWater := h.series[hotWaterSeries]
	if hasWater {
		draft.Section("tank")
		draft.Comment("An example: put in your tank's figures.")
		draft.Key("litres", 300, "")
		draft.Key("min_c", 45, "")
		draft.Key("max_c", 65, "")
		draft.Key("heater_kw", 3, "electric")
		draft.Hint("cop", 3, "for a heat pump; the series must then be the heat, not its electricity")
		draft.Key("draws", hotWaterSeries, "")
	}
}
