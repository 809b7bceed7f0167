package statedir

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	sampleDecisions = 40
	samplePoints    = 5 // of each series, with each decision
)

var sampleSeries = []string{"load", "price"}

// sampleLog returns a database whose buckets have several pages each.
func sampleLog(t *testing.T) []byte {
	s := open(t, t.TempDir(), Options{})
	for id := 1; id <= sampleDecisions; id++ {
		batch := hourly(id)
		batch.Settings = []byte(`{"reserve_percent":60}`)
		batch.Records[0].Answer = &protocol.Answer{RequestID: fmt.Append(nil, id)}
		clear(batch.Points)
		for _, name := range sampleSeries {
			for i := range int64(samplePoints) {
				start := batch.Now.Unix() + 60*i
				batch.Points[name] = append(batch.Points[name], samplePoint(name, start))
			}
		}
		must(t, s.Commit(batch))
	}
	var database bytes.Buffer
	must(t, s.Close())
	must(t, copyFile(&database, s.path()))
	return database.Bytes()
}

func samplePoint(name string, start int64) series.Point {
	return series.Point{Start: start, End: start + 60, Value: float64(start) + float64(len(name))}
}

func dirWith(t *testing.T, database []byte) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, databaseFile), database, fileMode))
	return dir
}

// losses counts what a reader misses of the sample log. It fails if anything is read wrong.
func losses(t *testing.T, database []byte) (decisions, points int) {
	t.Helper()
	reader, err := OpenReader(dirWith(t, database))
	must(t, err)
	defer reader.Close()
	decisions = sampleDecisions
	points = sampleDecisions * samplePoints * len(sampleSeries)
	changes, err := reader.Live().Changes(Cursor{}, math.MaxInt)
	must(t, err)
	for name, held := range changes.Points {
		points -= len(held)
		for _, p := range held {
			if !slices.Contains(sampleSeries, name) || p != samplePoint(name, p.Start) {
				t.Errorf("%s has the point %+v", name, p)
			}
		}
	}
	must(t, reader.Export(func(r protocol.Record) error {
		decisions--
		if r.PowerW != float64(r.ID) {
			t.Errorf("decision %d has %v W", r.ID, r.PowerW)
		}
		return nil
	}))
	return decisions, points
}

// wantOnePageLost allows for what fits on a page, or for the last commit, which a meta page stands for.
func wantOnePageLost(t *testing.T, what string, database []byte) {
	t.Helper()
	const decisionBytes, pointBytes = 600, 60
	decisions, points := losses(t, database)
	lastCommit := decisions == 1 && points == samplePoints*len(sampleSeries)
	if !lastCommit && decisions*decisionBytes+points*pointBytes > os.Getpagesize() {
		t.Errorf("%s costs %d decisions and %d points", what, decisions, points)
	}
}

func TestADamagedPageCostsThatPage(t *testing.T) {
	whole := sampleLog(t)
	size := os.Getpagesize()
	for page := range len(whole) / size {
		damaged := slices.Clone(whole)
		clear(damaged[page*size : (page+1)*size])
		wantOnePageLost(t, fmt.Sprint("page ", page), damaged)
	}
	damaged := slices.Clone(whole)
	clear(damaged[:metaPages*size])
	wantOnePageLost(t, "both meta pages", damaged)
}

func TestAFlippedBitCostsAtMostItsPage(t *testing.T) {
	whole := sampleLog(t)
	size := os.Getpagesize()
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		// Most flips are in a page's header and first elements, where they do the most harm.
		at := size*random.IntN(len(whole)/size) + random.IntN([]int{16, 128, size}[random.IntN(3)])
		damaged := slices.Clone(whole)
		damaged[at] ^= 1 << random.IntN(8)
		wantOnePageLost(t, fmt.Sprint("byte ", at), damaged)
	}
}

func TestADamagedRecordCostsThatRecord(t *testing.T) {
	damaged := bytes.ReplaceAll(sampleLog(t), []byte(`"power_w":17,`), []byte(`"power_w":71,`))
	dir := dirWith(t, damaged)
	s := open(t, dir, Options{})
	saved, err := s.Load()
	if err != nil || saved.LastID != sampleDecisions || string(saved.State) != "40" || string(saved.Settings) != `{"reserve_percent":60}` {
		t.Fatalf("it saved %+v, %v", saved, err)
	}
	for id := 1; id <= sampleDecisions; id++ {
		record, err := s.Answered(fmt.Append(nil, id))
		if err != nil || (record == nil) != (id == 17) {
			t.Errorf("request %d has the answer %v, %v", id, record, err)
		}
	}
	must(t, s.Close())
	repaired, err := os.ReadFile(s.path())
	must(t, err)
	if decisions, points := losses(t, repaired); decisions != 1 || points != 0 || read(t, dir).Damaged {
		t.Errorf("the repaired log lacks %d decisions and %d points, or is still damaged", decisions, points)
	}
}

func TestADamagedFileIsKeptAndLoggingGoesOn(t *testing.T) {
	whole := sampleLog(t)
	dir := t.TempDir()
	for i, damaged := range [][]byte{
		{}, []byte("not a database"), whole[:len(whole)/4], make([]byte, len(whole)),
		append(slices.Clone(whole[:8192]), bytes.Repeat([]byte{0xff}, len(whole)-8192)...),
	} {
		must(t, os.WriteFile(filepath.Join(dir, databaseFile), damaged, fileMode))
		s := open(t, dir, Options{})
		must(t, s.Commit(hourly(100)))
		name := fmt.Sprint(databaseFile, ".damaged-", i+1)
		kept, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || !bytes.Equal(kept, damaged) || !strings.Contains(s.Damage(), name) {
			t.Fatalf("damage %d is reported as %q: %v", i, s.Damage(), err)
		}
		must(t, s.Close())
	}
}

func TestDamageThatAReaderMeetsIsRepaired(t *testing.T) {
	whole := sampleLog(t)
	s := open(t, dirWith(t, whole), Options{})
	file, err := os.OpenFile(s.path(), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(bytes.ReplaceAll(whole, []byte(`"power_w":17,`), []byte(`"power_w":71,`)), 0)
	must(t, errors.Join(err, file.Close()))
	if _, err := s.Live().Changes(Cursor{}, math.MaxInt); !errors.Is(err, ErrDamaged) || !s.NeedsRepair() {
		t.Fatalf("the reader got %v", err)
	}
	must(t, s.Commit(Batch{}))
	changes, err := s.Live().Changes(Cursor{}, math.MaxInt)
	if err != nil || len(changes.Answers) != sampleDecisions-1 || len(changes.Points["load"]) != sampleDecisions*samplePoints {
		t.Fatalf("after the repair it reads %d answers and %d points, %v", len(changes.Answers), len(changes.Points["load"]), err)
	}
}

func TestALogThatIsDeletedWhileOpenIsWrittenBack(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	fill(t, s, 3)
	must(t, os.RemoveAll(dir))
	must(t, s.Commit(hourly(4)))
	live := exported(t, dir)
	must(t, s.Close())
	if closed := exported(t, dir); len(live) != 4 || len(closed) != 4 || s.Damage() == "" {
		t.Fatalf("it has %d decisions, and %d once closed", len(live), len(closed))
	}
}

func TestSettingsSurviveTheLossOfEitherCopy(t *testing.T) {
	const settings = `{"reserve_percent":60}`
	garble := func(path string) error {
		text, err := os.ReadFile(path)
		must(t, err)
		return os.WriteFile(path, bytes.ReplaceAll(text, []byte(":60"), []byte(":20")), fileMode)
	}
	for _, harm := range []func(string) error{os.Remove, garble, func(path string) error { return os.Truncate(path, 0) }} {
		dir := t.TempDir()
		s := open(t, dir, Options{})
		must(t, s.Commit(Batch{Settings: []byte(settings)}))
		// Each start makes the lost copy good, so they can be lost in turn.
		for _, name := range []string{databaseFile, settingsFile, databaseFile} {
			must(t, s.Close())
			must(t, harm(filepath.Join(dir, name)))
			s = open(t, dir, Options{})
			saved, err := s.Load()
			if err != nil || string(saved.Settings) != settings {
				t.Fatalf("without %s the settings are %s, %v", name, saved.Settings, err)
			}
			must(t, s.Commit(Batch{Settings: saved.Settings}))
		}
	}
}

func TestTheSettingsFileIsWrittenOnlyOnAChangeAndTheLaterCopyHolds(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, settingsFile)
	s := open(t, dir, Options{})
	must(t, s.Commit(Batch{Settings: []byte("1")}))
	must(t, os.Link(path, path+".first"))
	must(t, s.Commit(Batch{Settings: []byte("1")}))
	first, _ := os.Stat(path + ".first")
	second, _ := os.Stat(path)
	if !os.SameFile(first, second) {
		t.Error("the same settings were written again")
	}
	must(t, s.Commit(Batch{Settings: []byte("2")}))
	must(t, s.Close())
	must(t, os.Rename(path+".first", path)) // as if the last write had failed
	if saved, err := open(t, dir, Options{}).Load(); err != nil || string(saved.Settings) != "2" {
		t.Errorf("the settings are %s, %v", saved.Settings, err)
	}
}

// Points of version 1 have no tag, and are known by their place.
func TestUntaggedPointsSurviveTheLossOfThePageAboveThem(t *testing.T) {
	s := open(t, dirWith(t, sampleLog(t)), Options{})
	must(t, s.update(func(tx *bolt.Tx) error {
		for _, name := range sampleSeries {
			bucket := tx.Bucket(seriesBucket).Bucket([]byte(name))
			must(t, eachRevision(tx, name, math.MinInt64, math.MaxInt64, func(r revision) {
				key, sealed := r.encode()
				must(t, bucket.Put(key, seal(sealed[:pointValueBytes])))
			}))
		}
		return nil
	}))
	pages := map[string]int{}
	must(t, s.view(func(tx *bolt.Tx) error {
		pages["the root"] = int(tx.Cursor().Bucket().Root())
		pages["a series' root"] = int(tx.Bucket(seriesBucket).Bucket([]byte("load")).Root())
		return nil
	}))
	must(t, s.Close())
	database, err := os.ReadFile(s.path())
	must(t, err)
	for what, page := range pages {
		damaged := slices.Clone(database)
		clear(damaged[page*os.Getpagesize():][:os.Getpagesize()])
		wantOnePageLost(t, what, damaged)
	}
}

func TestTheStateDirectoryIsPrivate(t *testing.T) {
	dir := dirWith(t, sampleLog(t))
	must(t, errors.Join(os.Chmod(dir, 0o755), os.Chmod(filepath.Join(dir, databaseFile), 0o644)))
	s := open(t, dir, Options{})
	must(t, errors.Join(s.Commit(Batch{Settings: []byte("1")}), s.KeepModel("a", nil)))
	must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}
