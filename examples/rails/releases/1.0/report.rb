require "sqlite3"

total = SQLite3::Database.new(ARGV[0]).get_first_value("SELECT total(total) FROM invoices")
puts "Release #{File.basename(__dir__)} has invoiced #{total.round}"
