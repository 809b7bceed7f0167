package earnings

import (
	"html"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

// market has a rule that earns 3 a day against an idle cost of 1 a slot, a baseline that earns 2, and foresight that earns 4.
func market(days int, step time.Duration) Statement {
	zone, _ := time.LoadLocation("Europe/Berlin")
	from, random := time.Date(2024, 3, 10, 0, 0, 0, 0, zone), rand.New(rand.NewPCG(1, 2))
	s := Statement{
		Title: "Battery", Zone: zone, Currency: "EUR", PriceUnit: "EUR/MWh", CycleKWh: 12, Projection: &Projection{},
		Rule: Run{Name: "the rule"}, Reference: Run{Name: "idle"}, Baselines: []Run{{Name: "a timer"}}, Foresight: &Run{Name: "foresight"},
	}
	for at := from; at.Before(from.AddDate(0, 0, days)); at = at.Add(step) {
		s.Starts, s.Ends = append(s.Starts, at.Unix()), append(s.Ends, at.Add(step).Unix())
		wave := 80 + 40*math.Sin(float64(at.Unix())/7000)
		s.Price = append(s.Price, wave+10*random.NormFloat64())
		s.ExpectedPrice = append(s.ExpectedPrice, wave)
		noon, power := 0.0, 0.0
		if at.Hour() == 12 && at.Minute() == 0 {
			noon = 1
		}
		if at.Hour() >= 18 {
			power = 3000
		}
		for run, earned := range map[*Run]float64{&s.Rule: 3, &s.Baselines[0]: 2, s.Foresight: 4, &s.Reference: 0} {
			run.Cost = append(run.Cost, 1-earned*noon)
			run.PowerW = append(run.PowerW, power)
			run.SocPercent = append(run.SocPercent, 50)
		}
		s.Projection.BeforeW = append(s.Projection.BeforeW, 1.5*power)
		s.Projection.AfterW = append(s.Projection.AfterW, power)
	}
	return s
}

// text returns the page's words, with one space between them.
func text(t *testing.T, s Statement) string {
	t.Helper()
	var page strings.Builder
	if err := s.Write(&page); err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`(?s)<style.*?</style>|<script.*?</script>|<[^>]*>`).ReplaceAllString(page.String(), " ")
	return strings.Join(strings.Fields(html.UnescapeString(words)), " ")
}

func expect(t *testing.T, page string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(page, phrase) {
			t.Errorf("no %q in\n%s", phrase, page)
		}
	}
}

func TestFiguresAddUp(t *testing.T) {
	s := market(40, time.Hour) // with a day of 23 hours
	s.Rule.Cost[30] += 8       // 11 March
	expect(t, text(t, s),
		"Earned 112.00 EUR in 40 days, 10 Mar 2024 to 18 Apr 2024", "Of the possible 70.0 % 95 % interval:",
		"Foresight 160.00 4.00 100.0 % 1.50 The rule 112.00 2.80 70.0 % 1.50 A timer 80.00 2.00 50.0 % 1.50 Idle 0.00",
		"The rule earned 0.80 EUR a day more than a timer", "worse than idle on 1 of 40 days, by 5.00 EUR",
		"Mar 2024 (22 days) 58.00 88.00 65.9 % 33.0 Apr 2024 (18 days) 54.00 72.00 75.0 % 27.0",
		"Cycles 11 Mar 2024 −5.00 4.00 −125.0 % 1.5", "by 0.375 kW on average, and by 1.5 kW at most. It moved 25.0 % of them by more than 0.03 kW")
}

func TestAWorseRuleIsCalledWorse(t *testing.T) {
	s := market(30, time.Hour)
	s.Rule.Cost, s.Baselines[0].Cost = s.Baselines[0].Cost, s.Rule.Cost
	expect(t, text(t, s), "The rule earned 1.00 EUR a day less than a timer")
}

func TestLittleToGoOn(t *testing.T) {
	s := market(1, time.Hour)
	s.Foresight, s.Baselines, s.Projection, s.CycleKWh, s.Rule.SocPercent = nil, nil, nil, 0, nil
	page := text(t, s)
	expect(t, page, "Earned 3.00 EUR in 1 day, 10 Mar 2024", "too few days for an interval")
	if strings.Contains(page, "possible") || strings.Contains(page, "Cycles") {
		t.Error(page)
	}
}

func TestAYearOfShortSlotsStaysSmall(t *testing.T) {
	var page strings.Builder
	if err := market(365, 5*time.Minute).Write(&page); err != nil || page.Len() > 512<<10 {
		t.Error(page.Len(), err)
	}
}
