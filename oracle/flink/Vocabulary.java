import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.SqlSyntax;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.sql.parser.impl.FlinkSqlParserImplConstants;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.module.CoreModule;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;

/** Prints the reserved words and built-in functions of the Flink on the class path. */
public class Vocabulary {
  private static final int ANY_NUMBER = 99;

  private final TableEnvironmentImpl flink =
      (TableEnvironmentImpl) TableEnvironment.create(EnvironmentSettings.inStreamingMode());
  private final TreeSet<String> reserved = new TreeSet<>();
  // For each name: its kind, and the fewest and the most arguments of any function of that name.
  private final Map<String, List<Object>> functions = new TreeMap<>();

  public static void main(String[] arguments) throws Exception {
    var found = new Vocabulary();
    found.readWords();
    found.readOperators();
    found.readCoreModule();
    Map<String, String> functions = new TreeMap<>();
    found.functions.forEach((name, each) -> functions.put(name, "%s %s %s".formatted(each.toArray())));
    var answer = Map.of("reserved", found.reserved, "functions", functions);
    System.out.println(new ObjectMapper().writeValueAsString(answer));
  }

  /** A keyword is reserved if the parser does not take it for a name. */
  private void readWords() {
    for (String image : FlinkSqlParserImplConstants.tokenImage) {
      if (image.matches("\"[A-Z][A-Z0-9_]*\"")) {
        String word = image.replace("\"", "");
        try {
          flink.sqlQuery("SELECT 1 AS " + word);
        } catch (SqlParserException refusal) {
          reserved.add(word);
        }
      }
    }
  }

  private void readOperators() {
    for (SqlOperator each : FlinkSqlOperatorTable.instance(false).getOperatorList()) {
      String name = each.getName().replace("$TUMBLE", "TUMBLE").replaceAll("^\\$(HOP|SESSION)$", "$1");
      var syntax = each.getSyntax();
      boolean isCalled = syntax.name().contains("FUNCTION") || syntax == SqlSyntax.SPECIAL;
      if (!isCalled || !name.matches("[A-Z][A-Z0-9_]*")) {
        continue;
      }
      String kind = each.requiresOver() ? "over" : each.isAggregator() ? "aggregate" : "scalar";
      try {
        var range = each.getOperandCountRange();
        add(name, kind, range.getMin(), range.getMax() < 0 ? ANY_NUMBER : range.getMax());
      } catch (UnsupportedOperationException hasNoRange) {
        add(name, kind, 0, ANY_NUMBER);
      }
    }
  }

  /** SQL can call only those of the module's functions that have an implementation of their own. */
  private void readCoreModule() {
    var types = flink.getCatalogManager().getDataTypeFactory();
    for (String name : CoreModule.INSTANCE.listFunctions(false)) {
      var each = (BuiltInFunctionDefinition) CoreModule.INSTANCE.getFunctionDefinition(name).get();
      if (each.hasRuntimeImplementation()) {
        var count = each.getTypeInference(types).getInputTypeStrategy().getArgumentCount();
        String kind = each.getKind().name().toLowerCase().replace("process_", "");
        add(name.toUpperCase(), kind, count.getMinCount().orElse(0), count.getMaxCount().orElse(ANY_NUMBER));
      }
    }
  }

  private void add(String name, String kind, int fewest, int most) {
    var known = functions.computeIfAbsent(name, key -> new ArrayList<>(List.of(kind, fewest, most)));
    known.set(1, Math.min((int) known.get(1), fewest));
    known.set(2, Math.min(Math.max((int) known.get(2), most), ANY_NUMBER));
  }
}
