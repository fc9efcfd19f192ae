package configs

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualHasEverySettingWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	type row struct{ byDefault, meaning string }
	rows := map[string]row{}
	for _, cells := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (.*?) \\| (.*) \\|$").FindAllStringSubmatch(string(page), -1) {
		rows[cells[1]] = row{cells[2], cells[3]}
	}
	defaults := settable{Settings: defaultSettings()}
	for _, f := range fieldsOf(reflect.TypeFor[settable]()) {
		documented, found := rows[f.key]
		delete(rows, f.key)
		if !found {
			t.Errorf("%s has no row", f.key)
			continue
		}
		// A default in backquotes is a value; any other describes what the zero value does.
		var stated settable
		if value, quoted := strings.CutPrefix(documented.byDefault, "`"); quoted {
			values := layer{}
			if err := set(values, f, strings.TrimSuffix(value, "`"), "/"); err != nil || decode(&stated, values) != nil {
				t.Errorf("the default of %s cannot be read: %v", f.key, err)
			}
		}
		if want := reflect.ValueOf(defaults).FieldByIndex(f.Index); !reflect.DeepEqual(reflect.ValueOf(stated).FieldByIndex(f.Index).Interface(), want.Interface()) {
			t.Errorf("the default of %s is %v, not %s", f.key, want, documented.byDefault)
		}
		for word := range strings.FieldsSeq(f.Tag.Get("oneof")) {
			if !strings.Contains(documented.byDefault+documented.meaning, "`"+word+"`") {
				t.Errorf("the row of %s lacks %s", f.key, word)
			}
		}
	}
	for key := range rows {
		t.Errorf("%s has a row, but is no setting", key)
	}
}
