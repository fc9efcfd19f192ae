package configs

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/viper"
)

// manualRow is a setting's row in the manual.
type manualRow struct{ byDefault, meaning string }

func readManualRows(t *testing.T) map[string]manualRow {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]manualRow{}
	rowSyntax := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (.*?) \\| (.*) \\|$")
	for _, cells := range rowSyntax.FindAllStringSubmatch(string(page), -1) {
		rows[cells[1]] = manualRow{byDefault: cells[2], meaning: cells[3]}
	}
	return rows
}

func TestTheManualHasEverySettingWithItsDefault(t *testing.T) {
	rows := readManualRows(t)
	checkManualRows[Agent](t, rows)
	checkManualRows[Settings](t, rows)
	checkManualRows[Remote](t, rows)
	for key := range rows {
		t.Errorf("%s has a row, but is no setting", key)
	}
}

// checkManualRows removes the rows that it has checked.
func checkManualRows[T any](t *testing.T, rows map[string]manualRow) {
	settings := settingsOf[T]()
	valueOf := func(s setting, v *viper.Viper) reflect.Value {
		decoded, err := decode[T](mustResolve(t, v), v, settings)
		if err != nil {
			t.Fatalf("the default of %s cannot be read: %v", s.key, err)
		}
		return reflect.ValueOf(decoded).FieldByIndex(s.field.Index)
	}
	for _, s := range settings {
		row, found := rows[s.key]
		delete(rows, s.key)
		if !found {
			t.Errorf("%s has no row", s.key)
			continue
		}
		// A default in backquotes is a value; any other describes what the zero value does.
		documented := reflect.Zero(s.field.Type)
		if strings.HasPrefix(row.byDefault, "`") {
			v := viper.New()
			v.Set(s.key, strings.Trim(row.byDefault, "`"))
			documented = valueOf(s, v)
		}
		actual := valueOf(s, viper.New())
		if !reflect.DeepEqual(actual.Interface(), documented.Interface()) {
			t.Errorf("the default of %s is %v, not %s", s.key, actual, row.byDefault)
		}
		for word := range strings.FieldsSeq(s.field.Tag.Get("oneof")) {
			if !strings.Contains(row.byDefault+row.meaning, "`"+word+"`") {
				t.Errorf("the row of %s lacks %s", s.key, word)
			}
		}
	}
}
