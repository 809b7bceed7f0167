package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// untrainedNetLoad returns the forecast that needs no history: the running mean,
// adjusted towards the latest days and readings. Training corrects these weights.
func untrainedNetLoad() *network.Network {
	n := network.New(features.NetLoadInputs, 0, 2, network.ReLU, true)
	for feature, weight := range map[int]float32{
		features.LoadDayType: 1, features.LoadYesterday: 0.05, features.LoadLatestDays: 0.1, features.LoadFourWeeks: 0.1, features.LoadSameWeekday: 0.1,
		features.LoadNeighbours: 0.4, features.LoadMissMinutes: 0.3, features.LoadMissHour: 0.4, features.LoadMissDay: 0.2,
		features.SolarYesterday: -0.1, features.SolarLatestDays: -0.15, features.SolarForecasted: -1, features.SolarForecastBias: -1,
		features.SolarClearnessHour: -0.3, features.SolarClearnessHours: -0.5, features.SolarClearnessDay: -0.1,
	} {
		n.LinearWeights[2*feature] = weight
	}
	n.LinearWeights[2*features.NetDeviation+1] = 0.75
	n.LinearWeights[2*features.NetDeviationSoon+1] = -0.3
	return n
}

// cautious returns the linear forecast with its net load raised by margin times its spread, and the spread scaled.
func cautious(n *network.Network, margin, spread float64) *network.Network {
	n = n.Clone()
	for _, weights := range [][]float32{n.LinearWeights, n.OutputBias} {
		for pair := range slices.Chunk(weights, 2) {
			pair[0] += float32(margin) * pair[1]
			pair[1] *= float32(spread)
		}
	}
	return n
}

// netLoadRows is a sample of past forecasts' rows, in the order in which their outcomes became known.
type netLoadRows struct {
	features []float32
	// outcomes are in the units of the recipe's first output.
	outcomes []float64
	known    []int64
}

// readNetLoad samples forecast times at random, and for each a few lead times, short ones more often.
func (s *homeStudy) readNetLoad() *netLoadRows {
	const (
		moments    = 4000
		leadsEach  = 12
		warmUpDays = 3
		// An outcome is cut to this many times the site's usual power, so that one glitch cannot decide the fit.
		largestOutcome = 8
	)
	type row struct {
		features []float32
		outcome  float64
		known    int64
	}
	var rows []row
	r := s.netLoadRecipe()
	random := rand.New(rand.NewPCG(s.Train.Seed, 0))
	reader := r.NewReader().(*features.NetLoadReader)
	cells := r.Shape().Rows
	inputs := make([]float32, cells*features.NetLoadInputs)
	edges := make([]int64, cells+1)
	netW := make([]float64, 1)
	from := s.midnights[warmUpDays]
	to := s.midnights[len(s.midnights)-1]
	afterwards := s.history.AsOf(to)
	for range moments {
		at := series.SlotStart(from.Add(time.Duration(random.Int64N(int64(to.Sub(from))))), s.Step())
		if _, err := reader.Read(inputs, recipe.Input{History: s.history.AsOf(at), Start: at}); err != nil {
			continue
		}
		series.GridEdges(edges, at, 0, s.Step())
		for range leadsEach {
			t := 1 + int(float64(cells-1)*math.Pow(random.Float64(), 2.5))
			s.Site().NetLoad(netW, afterwards, edges[t:t+2])
			if !math.IsNaN(netW[0]) && edges[t+1] <= to.Unix() {
				outcome := min(max((netW[0]-reader.MeanW[t])/reader.ScaleW, -largestOutcome), largestOutcome)
				rows = append(rows, row{slices.Clone(inputs[t*features.NetLoadInputs:][:features.NetLoadInputs]), outcome, edges[t+1]})
			}
		}
	}
	sort.SliceStable(rows, func(i, j int) bool { return rows[i].known < rows[j].known })
	sample := &netLoadRows{}
	for _, row := range rows {
		sample.features = append(sample.features, row.features...)
		sample.outcomes = append(sample.outcomes, row.outcome)
		sample.known = append(sample.known, row.known)
	}
	return sample
}

// ridgeInputs returns all that a ridge on the first so many days depends on. The battery and the tariff are not among it.
func (s *homeStudy) ridgeInputs(days int) []any {
	inputs := []any{days, s.midnights, s.Zone().String(), s.netLoadRecipe()}
	for _, source := range s.Sources() {
		if s.Site().Watts[source.Name] > 0 {
			inputs = append(inputs, source, s.Series[source.Name].PublishedAt, s.history.Series(source.Name).Points())
		}
	}
	return inputs
}

// ridge corrects the untrained forecast from the rows known by until, and then its
// spread from the errors that are left. The fewer the days, the less it moves.
func (r *netLoadRows) ridge(until time.Time, days int) (*network.Network, error) {
	count, _ := slices.BinarySearch(r.known, until.Unix()+1)
	n := untrainedNetLoad()
	outputs := make([]float32, 2*count)
	targets := make([]float64, count)
	for output := 0; output < 2 && count > 0; output++ {
		n.Forward(outputs, r.features[:count*features.NetLoadInputs], nil)
		for i := range targets {
			targets[i] = r.outcomes[i] - float64(outputs[2*i])
			if output == 1 {
				targets[i] = math.Abs(targets[i]) - float64(outputs[2*i+1])
			}
		}
		correction, err := learn.NewMoments(r.features, features.NetLoadInputs, targets, 1, learn.Indices(count), nil).RidgeToZero(5 / float64(days))
		if err != nil {
			return nil, err
		}
		for feature, weight := range correction.LinearWeights {
			n.LinearWeights[2*feature+output] += weight
		}
		n.OutputBias[output] = correction.OutputBias[0]
	}
	return n, nil
}
