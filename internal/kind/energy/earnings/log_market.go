package earnings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// marketLog holds a market battery's logged decisions that have a price, and what is needed to value them.
type marketLog struct {
	decisions []decision
	unit      battery.PriceUnit
	// battery is nil without a model.
	battery  *battery.Battery
	products reserve.Products
	// livePrice says that the model saw each slot's price as it decided.
	livePrice bool
	zone      *time.Location
}

// Statement returns the log's report, with days in zone. A model, which may be
// nil, adds what needs the battery's size: wear, fees, cycles and the baselines.
func (l *Log) Statement(m *model.Model, zone *time.Location) (Statement, error) {
	if l.metered {
		return l.homeStatement(zone)
	}
	all := l.inOrder()
	ml := marketLog{decisions: slices.DeleteFunc(slices.Clone(all), func(d decision) bool { return math.IsNaN(d.price) }), zone: zone}
	if err := ml.check(l, m); err != nil {
		return Statement{}, err
	}
	s := Statement{
		Title: "Battery in the field", Subtitle: "From the controller's log of " + report.Fixed(float64(len(all)), 0) + " decisions",
		Zone: zone, Currency: ml.unit.Currency, PriceUnit: l.priceUnit,
		Price:         ml.column(func(d decision) float64 { return d.price }),
		ExpectedPrice: ml.column(func(d decision) float64 { return d.expectedPrice }),
		Projection:    &Projection{}, Sections: []report.Section{controllerSection(all)},
	}
	for _, d := range ml.decisions {
		s.Starts = append(s.Starts, d.start)
		s.Ends = append(s.Ends, d.end)
		s.Projection.BeforeW = append(s.Projection.BeforeW, d.rawW)
		s.Projection.AfterW = append(s.Projection.AfterW, d.commandedW)
	}
	ml.addRuns(&s)
	ml.addReserve(&s)
	ml.addCaveats(&s, all, m)
	return s, nil
}

// check sets the unit and the battery, or says why there can be no report.
func (ml *marketLog) check(l *Log, m *model.Model) (err error) {
	switch {
	case len(l.decisions) == 0 && l.answers > 0:
		return errors.New("the log holds answers to requests, and this report is for a battery: score them with `edgerule evaluate` once their outcomes are known")
	case len(l.decisions) == 0:
		return errors.New("the log holds no decisions")
	case len(ml.decisions) == 0:
		return errors.New("no finished decision in the log has a price yet, so there are no earnings to report")
	}
	ml.unit, err = battery.ParsePriceUnit("price_unit", l.priceUnit)
	if err != nil {
		return fmt.Errorf("the log's price_unit %.40q is not a currency for each MWh or kWh", l.priceUnit)
	}
	if m == nil {
		return nil
	}
	p, ok := m.Parts().Problem.(*energy.Problem)
	if !ok {
		return errors.New("the model is not a battery's")
	}
	unit, _ := battery.PriceUnitOf(p.Shared())
	if unit.Currency != ml.unit.Currency {
		return fmt.Errorf("the model counts in %s, and the log in %s", unit.Currency, ml.unit.Currency)
	}
	ml.battery = &p.Battery
	ml.products = p.Reserve
	ml.livePrice = p.RealTime() && (p.HasLivePrice() || p.Bid.Binding)
	return nil
}

func (ml *marketLog) column(value func(decision) float64) []float64 {
	values := make([]float64, len(ml.decisions))
	for i, d := range ml.decisions {
		values[i] = value(d)
	}
	return values
}

// run prices a list of powers. It leaves out the spec's penalties, which steer decisions but are never paid.
func (ml *marketLog) run(name, about string, powerW, socPercent []float64) Run {
	run := Run{Name: name, About: about, PowerW: powerW, SocPercent: socPercent, Cost: make([]float64, len(powerW))}
	for i, d := range ml.decisions {
		price := d.price * ml.unit.PerMWh
		b := ml.battery
		if b != nil && powerW[i] > 0 {
			price -= b.WearPerMWh + b.DischargeFeePerMWh
		} else if b != nil {
			price += b.ChargeFeePerMWh
		}
		run.Cost[i] = -price * powerW[i] / 1e6 * d.hours()
	}
	return run
}

func (ml *marketLog) addRuns(s *Statement) {
	charge := ml.column(func(d decision) float64 { return d.endSocPercent })
	s.Reference = Run{Name: "an idle battery"}
	s.Rule = ml.run("the plan", "The plan is the power that was commanded, at the actual prices.", ml.column(func(d decision) float64 { return d.commandedW }), nil)
	if slices.ContainsFunc(ml.decisions, func(d decision) bool { return !math.IsNaN(d.measuredW) }) {
		s.Baselines = append(s.Baselines, s.Rule)
		s.Rule = ml.run("the battery", "The battery's earnings are its measured power at the actual prices.", ml.column(decision.bestKnownW), nil)
	}
	if slices.ContainsFunc(charge, func(v float64) bool { return !math.IsNaN(v) }) {
		s.Rule.SocPercent = charge
	}
	if ml.battery == nil {
		s.Notes = append(s.Notes, "Wear and fees are not counted. Give the model with --model to count them, and to compare with foresight and yesterday's prices.")
		return
	}
	s.CycleKWh = ml.battery.CapacityKWh * ml.battery.DischargeEfficiency
	s.Foresight = new(ml.replan("foresight", "Foresight knows each day's prices, and starts and ends the day at the logged charge. It ignores any live limit, backup charge or override.", s.Price))
	s.RatingMW = ml.battery.DischargeKW / 1000
	s.Notes = append(s.Notes, "Wear and fees are the model's.")
	if ml.livePrice {
		// A plan on yesterday's prices would not see the live one, and so would flatter the rule.
		s.Notes = append(s.Notes, "edgerule evaluate compares the rule with baselines that also see the live price.")
		return
	}
	s.Baselines = append(s.Baselines, ml.replan("yesterday's prices", "Yesterday's prices plans as foresight does, but on the prices of the day before.", ml.yesterdaysPrices()))
}

// bestKnownW is the measured power, or else the commanded one if that was sent.
func (d decision) bestKnownW() float64 {
	switch {
	case !math.IsNaN(d.measuredW):
		return d.measuredW
	case d.shadow:
		return 0
	}
	return d.commandedW
}

// addCaveats warns of figures that were not measured.
func (ml *marketLog) addCaveats(s *Statement, all []decision, m *model.Model) {
	warn := func(format string, args ...any) { s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...)) }
	share := func(is func(decision) bool) float64 { return hoursOf(ml.decisions, is) / hoursOf(ml.decisions, always) }
	const noticeable = 0.0005
	unmeasured := share(func(d decision) bool { return math.IsNaN(d.measuredW) })
	switch {
	case unmeasured == 1:
		warn("The log holds no measured power, so these are the earnings of the commands, which the battery may not have followed. Send the controller battery_power to have them measured.")
	case unmeasured > noticeable:
		warn("Power was not measured for %s of the time. The command stands in for it there.", report.Percent(unmeasured))
	}
	shadow := share(func(d decision) bool { return d.shadow })
	if shadow > 0 {
		warn("For %s of the time the controller ran in shadow mode and commanded nothing. Each plan then starts from a charge that the earlier ones did not move, so the plan's earnings can be more than any battery could make.", report.Percent(shadow))
	}
	unpriced := hoursOf(all, func(d decision) bool { return math.IsNaN(d.price) })
	if unpriced > 0 {
		s.Notes = append(s.Notes, report.Fixed(unpriced, 1)+" hours of decisions have no price in the log, and are left out.")
	}
	if m != nil && !slices.ContainsFunc(all, func(d decision) bool { return d.model == m.ID() }) {
		warn("The model %s made none of these decisions. The baselines hold only if it describes the same battery.", m.ID())
	}
	from := ml.decisions[0].socPercent
	to := ml.decisions[len(ml.decisions)-1].endSocPercent
	if math.Abs(to-from) >= 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("The charge went from %.0f\u00a0%% to %.0f\u00a0%%, and that difference is not valued.", from, to))
	}
}

func always(decision) bool { return true }

func hoursOf(decisions []decision, is func(decision) bool) (hours float64) {
	for _, d := range decisions {
		if is(d) {
			hours += d.hours()
		}
	}
	return hours
}
