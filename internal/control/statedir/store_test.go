package statedir

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

var epoch = time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, options Options) *Store {
	t.Helper()
	s, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	s.db.Load().NoSync = true
	return s
}

// hourly returns the batch of decision id, made id hours after epoch, with that hour's price.
func hourly(id int) Batch {
	at := epoch.Add(time.Duration(id) * time.Hour)
	return Batch{
		Records: []*protocol.Record{{ID: uint64(id), Time: at, Command: &protocol.Command{Until: at.Add(time.Hour), PowerW: float64(id), Reason: strings.Repeat("r", 500)}}},
		Points:  map[string][]series.Point{"price": {{Start: at.Unix(), End: at.Unix() + 3600, Value: float64(id)}}},
		State:   fmt.Append(nil, id), Now: at, RunTime: at.Sub(epoch), Lookback: 48 * time.Hour,
	}
}

func fill(t *testing.T, s *Store, decisions int) {
	t.Helper()
	for id := 1; id <= decisions; id++ {
		must(t, s.Commit(hourly(id)))
	}
}

func read(t *testing.T, dir string) *Reader {
	t.Helper()
	reader, err := OpenReader(dir)
	must(t, err)
	t.Cleanup(func() { reader.Close() })
	return reader
}

func exported(t *testing.T, dir string) (records []protocol.Record) {
	t.Helper()
	must(t, read(t, dir).Export(func(r protocol.Record) error {
		records = append(records, r)
		return nil
	}))
	return records
}

func TestTheLogIsReadableWithAndWithoutItsWriter(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("deeper than a socket's path may be ", 4))
	s := open(t, dir, Options{})
	fill(t, s, 3)
	live := exported(t, dir)
	must(t, s.Close())
	if closed := exported(t, dir); len(live) != 3 || len(closed) != 3 || *live[2].Price != 3 || closed[0].ID != 1 {
		t.Fatalf("the log is %+v, and then %+v", live, closed)
	}
	saved, err := open(t, dir, Options{}).Load()
	if err != nil || saved.LastID != 3 || string(saved.State) != "3" || !saved.LastTime.Equal(epoch.Add(3*time.Hour)) {
		t.Fatalf("it saved %+v, %v", saved, err)
	}
}

func TestMistakesStopTheStart(t *testing.T) {
	inUse, newer, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "file")
	open(t, inUse, Options{})
	must(t, os.WriteFile(filepath.Join(newer, versionFile), []byte("3\n"), 0o600))
	must(t, os.WriteFile(file, nil, 0o600))
	for dir, cause := range map[string]string{inUse: "another controller", newer: "version 3", file: "not a directory"} {
		if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, err := OpenReader(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a controller's state directory") {
		t.Errorf("an empty folder gives %v", err)
	}
}

func TestTheLogIsBoundedByAge(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{MaxAge: 100 * time.Hour})
	fill(t, s, 600)
	points, err := s.Points("price", math.MinInt64, math.MaxInt64)
	must(t, err)
	// What the oldest decision read stays too.
	if log := exported(t, dir); log[0].ID != 500 || points[0].Value > 500-48 || points[0].Value < 250 {
		t.Fatalf("the log starts at %d, and the prices at %v", log[0].ID, points[0].Value)
	}
}

// Whatever the clock reads, a log keeps at least what it would with the right time.
func TestAClockThatIsAheadDeletesNothing(t *testing.T) {
	// Room is made about 35 decisions at a time, at a moment that depends on how the pages have filled.
	for options, slack := range map[Options]float64{{MaxAge: 100 * time.Hour}: 0, {MaxBytes: MinBytes}: 35} {
		// oldest returns the first decision and price that are left after each commit.
		oldest := func(ahead time.Duration) (ids, prices []float64) {
			s := open(t, t.TempDir(), options)
			for id := 1; id <= 1400; id++ {
				batch := hourly(id)
				if id >= 400 && id < 406 {
					batch.Now = batch.Now.Add(ahead)
					batch.Records[0].Time = batch.Now
					batch.Points["price"][0] = series.Point{Start: batch.Now.Unix(), End: batch.Now.Unix() + 3600, Value: float64(id)}
				}
				must(t, s.Commit(batch))
				must(t, s.view(func(tx *bolt.Tx) error {
					_, sealed := tx.Bucket(decisionsBucket).Cursor().First()
					id, _ := recordID(sealed)
					key, _ := tx.Bucket(seriesBucket).Bucket([]byte("price")).Cursor().First()
					ids = append(ids, float64(id))
					prices = append(prices, float64(startOf(key)-epoch.Unix())/3600)
					return nil
				}))
			}
			return ids, prices
		}
		rightIDs, rightPrices := oldest(0)
		ids, prices := oldest(9 * 365 * 24 * time.Hour)
		for i := range ids {
			// The six misdated prices are missing from their hours.
			if ids[i] > rightIDs[i]+slack || prices[i] > rightPrices[i]+slack+6 {
				t.Fatalf("%+v: after commit %d it starts at %v and %v, not %v and %v", options, i+1, ids[i], prices[i], rightIDs[i], rightPrices[i])
			}
		}
		if last := len(ids) - 1; ids[last] < rightIDs[last]-slack || ids[last] == 1 {
			t.Errorf("%+v: pruning has stopped at %v, and should be at %v", options, ids[last], rightIDs[last])
		}
	}
}

func TestTheLogIsBoundedBySize(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{MaxBytes: MinBytes})
	const decisions = 1500
	for id := 1; id <= decisions; id++ {
		batch := hourly(id)
		for ahead := range int64(24) { // a forecast that is revised at each decision
			start := batch.Now.Unix() + ahead*3600
			batch.Points["forecast"] = append(batch.Points["forecast"], series.Point{Start: start, End: start + 3600, Value: float64(id)})
		}
		batch.Records[0].Answer = &protocol.Answer{RequestID: fmt.Append(nil, id)}
		must(t, s.Commit(batch))
	}
	info, err := os.Stat(s.path())
	must(t, err)
	log := exported(t, dir)
	if info.Size() > MinBytes || len(log) < 100 || log[0].ID == 1 || log[len(log)-1].ID != decisions {
		t.Fatalf("%d bytes hold %d decisions from %d on", info.Size(), len(log), log[0].ID)
	}
	must(t, s.Close())
	s = open(t, dir, Options{MaxBytes: MinBytes})
	if s.Damage() != "" {
		t.Fatalf("pruning looks like damage: %s", s.Damage())
	}
	if forgotten, err := s.Answered(json.RawMessage("1")); forgotten != nil || err != nil {
		t.Fatalf("the first request is known as %v, %v", forgotten, err)
	}
	var forecast series.Series
	must(t, read(t, dir).Replay(func(name string, p series.Point) {
		if name == "forecast" {
			forecast.Put(p)
		}
	}, func(r protocol.Record) error {
		if seen := forecast.Between(r.Time.Unix()-48*3600, r.Time.Unix()+1); len(seen) != 49 || seen[48].Value != float64(r.ID) || seen[0].Value != float64(r.ID-48) {
			return fmt.Errorf("decision %d saw %v", r.ID, seen)
		}
		return nil
	}))
}

func TestEachDecisionReplaysWithTheValuesThatItSaw(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	s := open(t, dir, Options{})
	var truth, replayed series.Series
	saw := map[uint64][]series.Point{}
	for id := uint64(1); id <= 300; id++ {
		length := []int64{900, 3600}[random.IntN(2)]
		start := epoch.Unix() + length*random.Int64N(4*3600/length)
		truth.Put(series.Point{Start: start, End: start + length, Value: float64(id)})
		// As the controller does, write the point and the rest of the one that it cut.
		batch := Batch{Points: map[string][]series.Point{"price": slices.Clone(truth.Between(start, start+length+1))}}
		if random.IntN(3) == 0 {
			batch.Records, saw[id] = []*protocol.Record{{ID: id}}, slices.Clone(truth.Points())
		}
		must(t, s.Commit(batch))
		if stored, err := s.Recent("price", epoch, time.Hour); err != nil || !slices.Equal(stored, truth.Points()) {
			t.Fatalf("it holds %v, %v, want %v", stored, err, truth.Points())
		}
	}
	must(t, read(t, dir).Replay(func(_ string, p series.Point) { replayed.Put(p) }, func(r protocol.Record) error {
		if !slices.Equal(replayed.Points(), saw[r.ID]) {
			return fmt.Errorf("decision %d saw %v, and replays with %v", r.ID, saw[r.ID], replayed.Points())
		}
		return nil
	}))
}

func TestCSVKeepsTextAsText(t *testing.T) {
	dir := t.TempDir()
	batch := hourly(1)
	batch.Records = append(batch.Records, &protocol.Record{ID: 2, Answer: &protocol.Answer{RequestID: json.RawMessage(`"=1+1"`), Decision: map[string]float64{"bread, white": -3}}})
	must(t, open(t, dir, Options{}).Commit(batch))
	var out bytes.Buffer
	must(t, read(t, dir).WriteCSV(&out))
	rows, err := csv.NewReader(&out).ReadAll()
	must(t, err)
	cell := func(row int, name string) string { return rows[row][slices.Index(rows[0], name)] }
	if cell(1, "price") != "1" || cell(1, "measured_power_w") != "" || cell(2, "id") != "'=1+1" || cell(2, "decision.bread, white") != "-3" {
		t.Fatalf("the rows are %q", rows)
	}
}

func TestCSVHasEachAsset(t *testing.T) {
	dir := t.TempDir()
	batch := hourly(1)
	tank := protocol.AssetCommand{PowerW: 3000, Source: "plan"}
	tank.Inputs.TemperatureC = new(51.5)
	batch.Records[0].Assets = map[string]protocol.AssetCommand{"tank": tank}
	batch.Records[0].Settlement = &protocol.Settlement{Assets: map[string]protocol.AssetSettlement{"tank": {Saved: 0.25}}}
	must(t, open(t, dir, Options{}).Commit(batch))
	var out bytes.Buffer
	must(t, read(t, dir).WriteCSV(&out))
	rows, err := csv.NewReader(&out).ReadAll()
	must(t, err)
	for name, want := range map[string]string{"assets.tank.power_w": "3000", "assets.tank.temperature_c": "51.5", "settlement.assets.tank.saved": "0.25"} {
		at := slices.Index(rows[0], name)
		if at < 0 || rows[1][at] != want {
			t.Errorf("%s is not %s in %q", name, want, rows)
		}
	}
}

func TestOnlyTheLatestModelsAreKept(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	for i := range keptModels + 2 {
		must(t, s.KeepModel(fmt.Sprint(i), []byte{byte(i)}))
		must(t, os.Chtimes(ModelPath(dir, fmt.Sprint(i)), epoch, epoch.Add(time.Duration(i)*time.Hour)))
	}
	kept, _ := filepath.Glob(ModelPath(dir, "*"))
	if len(kept) != keptModels || slices.Contains(kept, ModelPath(dir, "1")) {
		t.Fatalf("it keeps %q", kept)
	}
}
