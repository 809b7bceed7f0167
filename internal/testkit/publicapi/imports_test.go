package publicapi

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/edgerule/edgerule/"

// mayImport holds the folders under internal/, and the others that each may import. docs/architecture.md has the same table.
var mayImport = map[string][]string{
	"support": {},
	"data":    {"support"},
	"rule":    {"support", "data"},
	"link":    {"support", "data"},
	"report":  {"support", "data", "rule"},
	"control": {"support", "data", "rule", "link", "report"},
	"train":   {"support", "data", "rule", "report"},
	"kind":    {"support", "data", "rule", "link", "report", "control", "train"},
	"fleet":   {"support", "data", "rule", "link", "train"},
	"testkit": {"support", "data", "rule", "link", "report", "control", "train", "kind", "fleet"},
}

var (
	// Every folder may import these public packages.
	sharedPublic = regexp.MustCompile(`^(projector|problem|runtime/message)$`)
	// workstationCode is the training code and the readers of users' files.
	workstationCode = regexp.MustCompile(`^internal/(train|data/table|report)(/|$)`)
	// workstationSide is the part of a kind that may use that code.
	workstationSide = regexp.MustCompile(`^internal/kind/(trainers|\w+/(train|sample|sales|earnings|orderlog|sessions/sessionfile))(/|$)`)
	kindLists       = []string{"internal/kind", "internal/kind/trainers"}
)

func TestImportsKeepToTheLayout(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, modulePath+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], modulePath)
		for _, path := range paths[1:] {
			to, own := strings.CutPrefix(path, modulePath)
			if !own {
				continue
			}
			checked++
			if cause := forbidden(from, to); cause != "" {
				t.Errorf("%s imports %s: %s", from, to, cause)
			}
		}
	}
	if checked == 0 {
		t.Fatalf("no imports were found in\n%s", listing)
	}
}

// forbidden says why one package must not import another, or is empty.
func forbidden(from, to string) string {
	folder := level(from, 1)
	allowed, known := mayImport[folder]
	switch {
	case !strings.HasPrefix(from, "internal/"):
		if strings.HasPrefix(to, "internal/testkit") {
			return "only tests may import testkit"
		}
	case !known:
		return "it is in none of the ten folders"
	case folder == "testkit" || sharedPublic.MatchString(to):
	case !strings.HasPrefix(to, "internal/"):
		return "the public packages are built on internal/, and not the other way round"
	case level(to, 1) != folder && !slices.Contains(allowed, level(to, 1)):
		return folder + " may import only " + strings.Join(allowed, ", ")
	case folder != "kind":
	case level(to, 1) == "kind" && level(to, 2) != level(from, 2) && !slices.Contains(kindLists, from):
		return "a kind imports no other kind"
	case (workstationCode.MatchString(to) || workstationSide.MatchString(to)) && !workstationSide.MatchString(from):
		return "a controller links this package, so it cannot use training code or read users' files"
	}
	return ""
}

// level returns that element of a path, or "".
func level(path string, index int) string {
	elements := strings.Split(path, "/")
	if index >= len(elements) {
		return ""
	}
	return elements[index]
}
