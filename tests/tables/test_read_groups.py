"""Files of groups as people save them. In the texts, ¶ ends a line."""

import random
from itertools import zip_longest

import pytest

from closedform import InputError
from closedform.tables import read_groups

CLEAN = {"A": [10.1, 10.3, 9.8], "B": [10.6, 10.4, 10.9]}
LONG = "A,10.1¶A,10.3¶A,9.8¶B,10.6¶B,10.4¶B,10.9"
WIDE = "10.1,10.6¶10.3,10.4¶9.8,10.9"
RUNS = "1,10.1,10.6¶2,10.3,10.4¶3,9.8,10.9"
CODED = LONG.replace("A", "1").replace("B", "2")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "data.csv").write_text(text.replace("¶", "\n"), encoding="utf-8")
        return read_groups(tmp_path / "data.csv", **options)

    return read_text


def samples(groups):
    return {name: values.tolist() for name, values in groups.samples.items()}


def each_row(text, template):
    return "¶".join(template.format(row, number) for number, row in enumerate(text.split("¶"), 1))


@pytest.mark.parametrize(
    "text",
    [
        f"lab,value¶{LONG}",
        f"Who,Lead (mg/kg)¶{LONG}",
        LONG,
        f"Results 2024¶¶{LONG}",
        f"Results, March¶lab,value¶{LONG}",
        f"Operator:,Smith¶Temperature:,21.5¶¶lab,value¶{LONG}",
        f"Operator,Smith¶Temperature,21.5¶lab,value¶{LONG}",
        f"# made by a script, 2024¶lab,value¶,mg/kg¶{LONG}¶¶Measured in March",
        f"lab,value¶{LONG}¶Note: see report 12, page 3",
        f"lab,value¶{LONG}¶n,6¶Mean,10.35¶SD,0.38",
        f"lab,value¶{LONG}¶Total,62.1",
        "lab,value¶A,NA¶A,10.1¶A,10.3¶A,-¶A,9.8¶B,10.6¶B,n.a.¶B,10.4¶B,10.9¶B,",
        "lab,value¶A,10.1¶,10.3¶,9.8¶B,10.6¶,10.4¶,10.9",
        "lab,value¶A,10.1¶a,10.3¶ A ,9.8¶B,10.6¶B,10.4¶B ,10.9",
        "lab,value¶A,10.1¶A,10.3¶A,9.8¶lab,value¶B,10.6¶B,10.4¶B,10.9",
        "value,lab¶10.1,A¶10.6,B¶10.3,A¶10.4,B¶9.8,A¶10.9,B",
        ",lab,lead¶" + each_row(LONG, "{1},{0}"),
        "#,lab,lead,unit,date,comment¶" + each_row(LONG, '{1},{0},mg,2024-01-0{1},5" disk'),
        "lab,value,temperature¶" + each_row(LONG, "{0},2{1}.5"),
        "sep=;¶lab;value¶" + LONG.replace(",", ";").replace(".", ","),
        "lab   value¶" + LONG.replace(",", "  "),
        "lab,value¶" + each_row(LONG.replace(",", ',"').replace(".", ","), '{0}"'),
        f"A,B¶{WIDE}",
        "| lab | value |¶|---|---|¶" + each_row(LONG.replace(",", " | "), "| {0} |"),
        f"```csv¶lab,value¶{LONG}¶```",
        "lab,value¶A\u200b" + LONG[1:],
        f"A,B¶(mg),(mg)¶{WIDE}",
        f"A,B¶value,value¶{WIDE}",
        f"Lead in water¶A,B¶{WIDE}¶¶Source: our own",
        f"Replicate,A,B¶{RUNS}¶Average,10.07,10.63¶SD,0.25,0.25",
        f",A,B¶{RUNS}¶SD,0.25,0.25",
        f"Sample ID,A,B¶{RUNS}",
        "When,A,B¶" + each_row(WIDE, "0{1}.02.2024,{0}"),
        ",A,B¶" + each_row(WIDE, "Run {1},{0}"),
        "A,B,Mean,Notes¶" + each_row(WIDE, "{0},10.4,ok"),
        "A,B¶NA,10.6¶10.1,10.4¶10.3,10.9¶9.8",
        "A\tB¶" + WIDE.replace(",", "\t").replace(".", ","),
        "lab,rep1,rep2,rep3¶A,10.1,10.3,9.8¶B,10.6,10.4,10.9",
        "lab,measurement,lead¶A,1,10.1¶A,2,10.3¶A,3,9.8¶B,1,10.6¶B,2,10.4¶B,3,10.9",
        "lab,tube,lead¶A,1,10.1¶A,2,10.3¶A,3,9.8¶B,1,10.6¶B,2,10.4¶B,3,10.9",
        f"Reading,A,B¶{RUNS}",
        f"lab,obs¶{LONG}",
        f"A,B¶{WIDE}¶#NULL!,#NV",
        "A,B,,,¶10.1,10.6,,Mean,10.35¶10.3,10.4,,SD,0.38¶9.8,10.9,,,",
        '"A" "B"¶' + each_row(WIDE.replace(",", " "), '"{1}" {0}'),
        '"lab","lead"¶' + each_row(LONG, '"{1}",{0}'),
        ",,0¶" + each_row(LONG, "{1},{0}"),
        "lab,1,2,3¶A,10.1,10.3,9.8¶B,10.6,10.4,10.9",
        ",x1,x2,x3,mean,sd,n¶A,10.1,10.3,9.8,10.07,0.25,3¶B,10.6,10.4,10.9,10.63,0.25,3",
    ],
)
def test_every_form_gives_the_clean_result(read, text):
    assert samples(read(text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"Lab code,result¶{CODED}", {}),
        (f"site,lead¶{CODED}", {}),
        (f"run,1,2¶{RUNS}", {}),
        (f"g,y¶{CODED}", {}),
        (f"sample,value¶{CODED}", {}),
        (f"0,1¶{WIDE}", {}),
        (f"g,y¶{CODED}", {"group": "G"}),
        (f"g,y¶{CODED}", {"layout": "long"}),
        (CODED, {"group": 1}),
        (WIDE, {"layout": "wide"}),
        (f"1,2¶{WIDE}", {"header": 1}),
        (f"Messung,A,B¶{RUNS}", {"column": ["a", 3]}),
        (f"Control,Treatment¶{WIDE}", {}),
        (f"DE,SE¶{WIDE}", {}),
        (f"N,S¶{WIDE}", {}),
        (f"NO,ID¶{WIDE}", {}),
        (f"I,II¶{WIDE}", {}),
        (f"Day,Night¶{WIDE}", {}),
        (f"Lab 1,Lab 2¶{WIDE.replace(',', ', ')}", {}),
        (f"Sample 1,Sample 2¶{WIDE}", {}),
        ("lab,value¶" + LONG.replace("B", "SE"), {}),
        ("lab,value¶" + LONG.replace("B", "Total"), {"group": "lab"}),
        ("lab,value¶" + LONG.replace("B", "NA"), {"group": "lab"}),
        ("lab,value¶" + LONG.replace("B", "a"), {"group": "lab"}),
        ("k,a,b,c¶A,10.1,10.3,9.8¶B,10.6,10.4,10.9", {"layout": "rows"}),
    ],
)
def test_other_names_and_options(read, text, options):
    assert list(samples(read(text, **options)).values()) == list(CLEAN.values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"g,y¶{CODED}¶1,10.2", "'g' repeats a few whole numbers.*--layout wide"),
        (f"value,y¶{WIDE}", "not titled like the others"),
        (f"Messung,A,B¶{RUNS}", "'Messung' is not titled like"),
        (f"t,A,B¶{RUNS}", "'t' seems to number the rows"),
        ("north,south,hPa¶" + each_row(WIDE, "{0},101{1}.5"), "another size"),
        (WIDE, "has no title"),
        (f"1,2¶{WIDE}", "has no title"),
        (f"A,A¶{WIDE}", "2 columns are titled 'A'"),
        (f"A (mg),B (g)¶{WIDE}", "different units"),
        (f"A,B¶mg,g¶{WIDE}", "different units"),
        (f"A,B¶{WIDE}¶30.2,31.9", "line 5 has the sum"),
        (f"A,B¶{WIDE}¶¶10.07,10.63¶0.25,0.25", "line 6 has the mean"),
        (f"A,B¶<0.05,<0.05¶{WIDE}", "line 2, column A: '<0.05'"),
        ("A,B¶10.1,x¶10.3,x¶9.8,10.9", "line 2, column B: 'x'"),
        ("A,B¶10.1,<1¶10.3,<1", "line 2, column B: '<1'"),
        ("A B¶10.1 10.6¶     10.4¶9.8 10.9", "line 3 has fewer cells"),
        ("A;B¶10,123;10,612¶10,345;10,421", "line 2, column A: 10,123 could.*--decimal"),
        (f"lab,value¶A,oops¶{LONG}", "line 2, column value, in group 'A': 'oops'"),
        (f"lab,lead¶A,oops¶{LONG}", "line 2, column lead"),
        (f"lab,value¶{LONG}¶B,n.d.", "line 8, column value, in group 'B': 'n.d.'"),
        (f"lab,value¶{LONG}¶B,inf", "line 8, column value.*'B'.*not a finite number"),
        (f"lab,value¶{LONG}¶B,10.2%", "unit in the header"),
        (f"lab,value¶{LONG}¶B,10,2", "line 8 has more cells"),
        (f"lab,value¶{LONG}¶,10.2", "line 8, column lab: this row names no group"),
        (f'lab,value¶"two¶lines",1¶{LONG}¶B,?!', "line 10, column value"),
        ("lab,value,note¶A,10,1¶A,10,3¶B,10,6¶B,10,4", "line 2 has a number under 'note'"),
        (f"lab,value¶{LONG.replace('¶B,10.6', '¶Mean,10.07¶B,10.6')}", "line 5, column lab: 'Mean'"),
        ("lab,value¶" + LONG.replace("B", "a"), "one group or two"),
        ("lab,lead,zinc¶" + each_row(LONG, "{0},3.{1}"), "'lead', 'zinc' could hold the values.*--column"),
        ("lab,value,analyte¶" + each_row(LONG, "{0},Pb{1}"), "not all of one quantity"),
        ("site,value,method¶" + each_row(LONG, "{0},x") + "¶A,1.5,y", "--group"),
        ("k,a,b,c¶A,10.1,10.3,9.8¶B,10.6,10.4,10.9", "--layout rows or --layout wide"),
        ("lab,mean,sd¶A,10.1,0.2¶B,10.6,0.3", "group sizes"),
        ("mean,sd¶10.1,0.2¶10.6,0.3", "group sizes"),
        ("n,sd¶5,0.2¶6,0.3", "sizes of groups"),
        ("n,m,v¶5,10.1,4.3¶7,10.4,6.5¶6,10.2,5.4", "'n' seems to hold the sizes"),
        ("size,centre,spread¶5,10.1,4.3¶7,10.4,6.5", "'size' seems to hold the sizes"),
        ("lab,n,m,s¶A,5,10.1,0.3¶B,7,10.4,0.5", "Summaries need the titles"),
        ("lab,n,mean,sd¶A,5,10.1,0.3¶B,7,10.4,0.5¶Consensus,12,10.28,0.44", "line 4, column lab: .* sum up"),
        ("lab,n,mean,sd¶Alle,12,10.28,0.44¶A,5,10.1,0.3¶B,7,10.4,0.5", "line 2, column lab: .* sum up"),
        ("lab,n,mean,sd,unit¶A,5,10.1,0.3,mg¶B,7,0.0104,0.0005,g", "not all of one quantity"),
        ("lab,n,mean,sd,exclude¶A,5,10.1,0.3,¶B,7,10.4,0.5,yes", "'exclude' seems to exclude"),
        ("lab,n,mean,Coeff Var¶A,5,10.1,3", "the spreads"),
        ("lab,n,mean,var_mle¶A,5,10.1,3", "the spreads"),
        ("lab,n,mean,sd(xbar)¶A,5,10.1,3", "may not be that of single values"),
        ("lab,value,lab2,value2¶A,10.1,B,10.6¶A,10.3,B,10.4", "'value', 'value2' could hold"),
        ("lab,result,mass¶A,1,10.1¶A,0,10.3¶B,1,10.6¶B,1,10.4", "'result', 'mass' could hold"),
        ("A,u(A),B,u(B)¶10.1,0.1,10.6,0.2¶10.3,0.2,10.4,0.1", "may not be a group"),
        ("A,B,,,¶10.1,10.2,,C,D¶10.3,10.5,,10.3,10.2¶10.4,10.1,,10.5,10.1", "more cells than the header"),
        ("Boston,Media,Paris¶10.1,10.6,9.5¶10.3,10.4,10.8", "'Media' is titled as a mean"),
        ("PTB,NPL,Moy¶10.1,10.6,10.35¶10.3,10.5,10.4¶9.8,10.7,10.25", "'Moy' has the means"),
        ("PTB (mg),NPL (mg),Room¶" + each_row(WIDE, "{0},18.{1}"), "'Room' is not titled like"),
        (f"A,B¶{WIDE}¶10.07,10.63", "line 5 has the mean"),
        (f"A,B¶{WIDE}¶0.252,0.252", "line 5 has the standard deviation"),
        ("0¶10.1¶10.3¶9.8", "the 0 at the top could be a title"),
        ("lab,n,mean¶A,5,10.1¶B,6,10.6", "the spreads"),
        ("lab,n,mean,population sd¶A,5,10.1,1¶B,6,10.6,2", "the spreads"),
        ("lab,n,mean,SD (%)¶A,5,10.1,1¶B,6,10.6,2", "not in the unit"),
        ("lab,n,mean,sd,var¶A,5,10.1,9,9¶B,6,10.6,2,4", "line 2, column sd: this disagrees"),
        ("lab,n,mean,sd¶A,5,10.1,¶B,6,10.6,2", "line 2, column sd, in group 'A': the cell is empty"),
        ("lab,n,mean,sd¶A,5,10.1,1¶A,6,10.6,2", "'A' has 2 summaries"),
        ("date,value¶" + LONG.replace("A", "2024-01-01").replace("B", "2024-01-02"), "'date' could name groups"),
        (f"A,B¶{WIDE}¶10.0666667,10.6333333¶0.25,0.25", "line 5 has the mean"),
        ("g,y¶1,2¶1,3¶1,1¶2,5¶2,2¶2,4", "repeats a few whole numbers"),
        ("north,south,temperature¶" + each_row(WIDE, "{0},10.{1}"), "'temperature' is not titled like"),
        ("Day,Night¶20,21¶22,20¶21,23", "'Day' could hold measurements or codes"),
        (f"run,A,B¶{RUNS}¶Certified,10.2,10.2", "line 5, column run: 'Certified' is not numbered"),
        (f"run,A,B¶{RUNS}¶,10.07,10.63", "line 5 has the mean"),
        (f"A,B¶{WIDE}¶¶A,B¶{WIDE}", "line 6 starts a second table"),
        ("lab,metal,value¶A,Pb,1.1¶A,Zn,51¶B,Pb,1.5¶B,Zn,50", "'metal' suggests"),
        ("lab,value,count¶" + each_row(LONG, "{0},{1}"), "'count' suggests"),
        (f"lab,value¶{LONG}¶B,-999", "line 8, column value: -999 seems"),
        ("lab,n,mean,sd (of the mean)¶A,5,10.1,1", "may not be that of single values"),
        ("lab,n,mean,sd¶A,5,10.1,1¶B,6,10.6,2¶,11,10.4,2", "line 4, column lab: this row seems to sum up"),
        ("", "empty"),
        ("lab,value¶", "no numbers"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "lab,n,mean,variance¶A,4,10.1,0.25¶B,16,10.6,4",
        "Laboratory,No. of replicates,Average (mg/L),Std. Dev. (mg/L)¶A,4,10.1,0.5¶B,16,10.6,2",
        "Study;N;M;SD¶A;4;10,1;0,5¶B;16;10,6;2¶Total;20;10,5;1,8",
        "who,count,mean,std,min,25%,50%,max¶A,4,10.1,0.5,9,9.5,10,11¶B,16,10.6,2,8,9,10,14",
        "SEM,x̄,sample size,group¶0.25,10.1,4,A¶0.5,10.6,16,B",
        "lab,n,lead_mean,lead_sd,temperature,pressure¶A,4,10.1,0.5,20.5,1.1¶B,16,10.6,2,21.5,1.2",
        "lab,result,standard error of the mean,n¶A,10.1,0.25,4¶B,10.6,0.5,16",
        "lab,n,mean,sd^2¶A,4,10.1,0.25¶B,16,10.6,4¶Pooled,20,10.5,3",
        "lab,n,xbar,s²¶A,4,10.1,0.25¶B,16,10.6,4",
        "Row Labels,Count of lead,Average of lead,StdDev of lead¶A,4,10.1,0.5¶B,16,10.6,2¶Gesamtergebnis,20,10.5,1.8",
        "labo;effectif;moyenne;écart-type¶A;4;10,1;0,5¶B;16;10,6;2",
        "Group.1,x.n,x.mean,x.sd¶A,4,10.1,0.5¶B,16,10.6,2",
        "lab,Valid N,Mean,Std. Error Mean¶A,4,10.1,0.25¶B,16,10.6,0.5",
        "lab,observations,means,variances¶A,4,10.1,0.25¶B,16,10.6,4",
        "lab,n,mu,sigma¶A,4,10.1,0.5¶B,16,10.6,2",
        '"n" "mean" "sd"¶"A" 4 10.1 0.5¶"B" 16 10.6 2',
        ",A,B¶n,4,16¶mean,10.1,10.6¶sd,0.5,2",
    ],
)
def test_summaries_under_the_titles_that_people_use(read, text):
    groups = read(text)
    sd = groups.sd if groups.variance is None else groups.variance**0.5
    assert (groups.names, groups.n.tolist(), groups.mean.tolist()) == (("A", "B"), [4, 16], [10.1, 10.6])
    assert sd.tolist() == [0.5, 2]


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("x¶1,5¶2,25", {}, [1.5, 2.25]),
        (",0¶0,1.5¶1,2.25", {}, [1.5, 2.25]),
        ("0¶10.1¶10.3¶9.8", {"header": 0}, [0, 10.1, 10.3, 9.8]),
        ("Lab 1¶1.5¶2.25", {}, [1.5, 2.25]),
        ("Results 2024¶mass¶1.5¶2.25", {}, [1.5, 2.25]),
        ("Mass, g¶1.5¶2.25", {}, [1.5, 2.25]),
        ("Mass, g¶1,5¶2,25", {"decimal": "comma"}, [1.5, 2.25]),
        ("run,mass¶1,1.5¶2,2.25", {}, [1.5, 2.25]),
        ("x¶1,234¶2,345", {"decimal": "comma"}, [1.234, 2.345]),
        ("x¶1,234¶2,345", {"decimal": "point"}, [1234, 2345]),
        ('x¶"1,234"¶"2,345.5"', {}, [1234, 2345.5]),
        ("x¶1'234.5¶−2 345,5¶1,5E-3", {}, [1234.5, -2345.5, 0.0015]),
    ],
)
def test_one_column_and_its_marks(read, text, options, values):
    assert list(samples(read(text, **options)).values()) == [values]


@pytest.mark.parametrize("titles", ["Dose 1,Dose 2,Control", "Lab 1,Lab 2,NIST", "A,B,Reference lab"])
def test_a_group_may_be_titled_unlike_the_others(read, titles):
    assert samples(read(f"{titles}¶" + each_row(WIDE, "{0},10.{1}")))[titles.split(",")[2]] == [10.1, 10.2, 10.3]


def test_a_last_row_may_be_the_means_by_chance(read):
    assert samples(read("A,B¶9.8,9.5¶10.2,10.5¶10.0,10.0¶10.0,10.0"))["A"] == [9.8, 10.2, 10, 10]
    assert read("lab,n,mean,sd¶A,10,10.1,0.3¶B,10,10.3,0.2¶C,20,10.2,0.5").n.tolist() == [10, 10, 20]
    assert read("n,mean,sd¶5,10.1,0.3¶7,10.4,0.5¶12,10.28,0.44", layout="summary").n.tolist() == [5, 7, 12]


def test_the_reading_says_what_was_used_and_what_was_not(read):
    groups = read("Lead¶¶run;A;B¶1;10,1;¶2;10,3;10,4¶3;NA;10,9¶Mean;10,2;10,65")
    assert groups.skipped == 2
    assert groups.reading == (
        "Read as wide form, a column for each group: 'A', 'B', with 4 values in 2 groups (separated by semicolons,"
        " header on line 3, decimal commas). Ignored: column 'run'; 'Mean' from line 7 on. Skipped 2 empty cells."
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_groups_come_back_from_long_and_wide_files(read, seed):
    rng = random.Random(seed)
    names = rng.choice([["PTB", "São Paulo", "NPL"], ["Sample A", "Sample B", "Sample C"], ["x1", "x2", "x3"]])
    mean, sd, places = rng.choice([(0, 1, 2), (100, 5, 0), (1e9, 1, 4), (1e-12, 1e-13, 20)])
    names = names[: rng.randint(1, 3)]
    groups = {name: [round(rng.gauss(mean, sd), places) for _ in range(rng.randint(2, 6))] for name in names}
    long = [["who", "mass"], *([name, value] for name in names for value in groups[name])]
    for rows in (long, [names, *zip_longest(*groups.values(), fillvalue="")]):
        separator, mark = rng.choice([",.", ";,", "\t,", "\t."])
        assert samples(read("¶".join(separator.join(map(str, row)) for row in rows).replace(".", mark))) == groups


def test_decimal_commas_in_a_long_column_beside_a_short_one(read):
    assert samples(read("A\tB¶1,5\t2,5" + "¶3,5\t" * 4)) == {"A": [1.5, 3.5, 3.5, 3.5, 3.5], "B": [2.5]}
