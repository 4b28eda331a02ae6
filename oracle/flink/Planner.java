import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.table.planner.operations.PlannerQueryOperation;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.Row;

/**
 * Answers each line {"tables": {name: definition}, "sql": text} with a line that holds the query's
 * columns and their origins, or Flink's objection. It runs nothing and opens no socket.
 */
public class Planner {
  /** A table function for queries to call. */
  @FunctionHint(output = @DataTypeHint("ROW<word STRING, size INT>"))
  public static class Words extends TableFunction<Row> {
    public void eval(String... texts) {}
  }

  private final TableEnvironment flink =
      TableEnvironment.create(EnvironmentSettings.inStreamingMode());
  private final Map<String, String> definitions = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    var json = new ObjectMapper();
    var planner = new Planner();
    planner.flink.createTemporarySystemFunction("split_words", new Words());
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.writeBytes(json.writeValueAsBytes(planner.answer(json.readTree(line))));
      System.out.println();
    }
  }

  private Map<String, Object> answer(JsonNode request) {
    request.get("tables").properties().forEach(t -> define(t.getKey(), t.getValue().asText()));
    Table query;
    try {
      query = flink.sqlQuery(request.get("sql").asText());
    } catch (RuntimeException | AssertionError objection) {
      return Map.of("objection", objection.toString());
    }
    RelNode plan = ((PlannerQueryOperation) query.getQueryOperation()).getCalciteTree();
    List<Set<List<String>>> origins = new Origins().of(plan);
    List<Object> columns = new ArrayList<>();
    for (Column column : query.getResolvedSchema().getColumns()) {
      var type = column.getDataType().getLogicalType();
      columns.add(
          Map.of(
              "name", column.getName(),
              "type", type.copy(true).asSummaryString().replaceAll(" \\*[A-Z]+\\*", ""),
              "is_rowtime", LogicalTypeChecks.canBeTimeAttributeType(type)
                  && LogicalTypeChecks.isRowtimeAttribute(type),
              "origins", origins.get(columns.size())));
    }
    return Map.of("columns", columns);
  }

  private void define(String table, String definition) {
    if (!definition.equals(definitions.put(table, definition))) {
      flink.dropTemporaryTable(table);
      flink.executeSql(
          "CREATE TEMPORARY TABLE %s (%s) WITH ('connector' = 'datagen')"
              .formatted(table, definition));
    }
  }
}
